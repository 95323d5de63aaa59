/** Which OpenMP runtimes a process ran, measured or not. */
import { getOrCreate } from '../../model/collections.js';
import type { OpenMpRuntime } from '../../model/openmp.js';
import { NO_STACK } from '../../model/profile.js';
import type { CodePlace } from '../code-places.js';
import { placeOfStack } from '../named-profile.js';
import type { SelectedProfile } from '../selection.js';

export interface RuntimeUse {
  /** The file that holds it, which is the program itself when it is linked statically. */
  module: string;
  path: string;
  mechanism: OpenMpRuntime['mechanism'] | null;
  version: string | null;
  /** Its largest team, or the threads that it made and their maker. */
  threads: number;
  /** The modules whose regions it ran. Empty when none was measured. */
  users: string[];
}

/** These show a runtime that is linked statically, which the collector cannot measure. */
const WORKER_ROUTINE = /^(gomp_thread_start|__kmp_launch_worker)$/;

/** A runtime that is linked statically shares its module with the program's code, and does not count. */
export function isInRuntime(profile: SelectedProfile, { module, kind }: CodePlace): boolean {
  const isReported = profile.openmp.runtimes.some(({ frame }) => profile.places[frame]?.module === module);
  return kind === 'openmp' || (isReported && /\.so(\.|$)/.test(module));
}

/** By stack: whether it, or one of its callers, is in a place that `test` accepts. */
export function stacksThrough(profile: SelectedProfile, test: (place: CodePlace) => boolean): Uint8Array {
  const verdicts = new Map<CodePlace, boolean>();
  const passes = new Uint8Array(profile.stacks.parent.length);
  for (let stack = 0; stack < passes.length; stack++) {
    const parent = profile.stacks.parent.get(stack);
    const place = placeOfStack(profile, stack);
    const isInherited = parent !== NO_STACK && passes[parent] === 1;
    passes[stack] = Number(isInherited || getOrCreate(verdicts, place, () => test(place)));
  }
  return passes;
}

export function findRuntimes(profile: SelectedProfile): RuntimeUse[] {
  const uses = new Map<string, RuntimeUse>();
  const useAt = (frame: number): RuntimeUse => {
    const { module, identity } = profile.places[frame] as CodePlace;
    const path = identity?.path ?? module;
    return getOrCreate(uses, path, () => ({
      module,
      path,
      mechanism: null,
      version: null,
      threads: 1,
      users: [],
    }));
  };
  for (const { frame, mechanism, version } of profile.openmp.runtimes)
    Object.assign(useAt(frame), { mechanism, version: version === '' ? null : version });

  for (const { runtime, frame, teamSize } of profile.openmp.shares) {
    const use = useAt(runtime.frame);
    const { module } = profile.places[frame] as CodePlace;
    use.threads = Math.max(use.threads, teamSize);
    if (!use.users.includes(module)) use.users.push(module);
  }
  for (const { startFrame } of profile.threads) {
    const start = profile.places[startFrame ?? -1];
    if (startFrame === null || start === undefined) continue;
    if (!isInRuntime(profile, start) && !WORKER_ROUTINE.test(start.function)) continue;
    const use = useAt(startFrame);
    if (use.users.length === 0) use.threads++;
  }
  return [...uses.values()];
}
