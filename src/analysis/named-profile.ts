/** A profile with what every analysis needs worked out once. */

import { hasTrait, isPython, MPI_MODULE } from '../model/code-kinds.js';
import type { GpuEntry } from '../model/gpu-profile.js';
import type { NamesAndCode } from '../model/loop-plans.js';
import type { Names } from '../model/names.js';
import { NO_STACK, type Profile, type StackIndex, type Thread } from '../model/profile.js';
import type { Rank, RunTime, TimeSpan } from '../model/units.js';
import { type CodePlace, placesOfFrames } from './code-places.js';

export interface NamedThread extends Thread {
  /** What users call it: the program's threads count from 0 in order of creation, and helpers follow. */
  number: number;
  /** It belongs to a runtime (MPI, CUDA, an idle BLAS pool), and does none of the program's work. */
  isHelper: boolean;
}

export interface NamedProfile extends Omit<Profile, 'threads'> {
  rank: Rank;
  /** When the process began. */
  offset: RunTime;
  threads: NamedThread[];
  /** By frame. */
  places: CodePlace[];
  /**
   * By stack: the stack that takes its time. Everything inside an MPI call folds into the call, and the interpreter's
   * own functions into the Python function that they run.
   */
  foldedStacks: Int32Array;
  decoded?: NamesAndCode['decoded'];
}

/** A BLAS pool that is never used still spins for a moment after it starts. */
const IDLE_POOL_CPU_NS = 250e6;

function isHelper(thread: Thread, places: CodePlace[]): boolean {
  const kind = places[thread.startFrame ?? -1]?.kind ?? 'own';
  const isIdlePool = hasTrait(kind, 'starts-pool') && thread.cpuNs < IDLE_POOL_CPU_NS;
  return thread.isMadeByMpi || hasTrait(kind, 'starts-helpers') || isIdlePool;
}

function nameThreads({ threads, info }: Profile, places: CodePlace[]): NamedThread[] {
  const named = threads.map((thread) => ({ ...thread, number: 0, isHelper: isHelper(thread, places) }));
  const inOrder = [...named].sort((a, b) => Number(a.isHelper) - Number(b.isHelper));
  for (const [number, thread] of inOrder.entries()) thread.number = (info.pool?.firstThread ?? 0) + number;
  return named;
}

/** Not the standard library's compiled modules, such as _pickle, whose names tell a user something. */
const isInterpreterCore = ({ kind, module }: CodePlace): boolean =>
  kind === 'interpreter' && !module.includes('.cpython-');

function foldStacks({ stacks }: Profile, places: CodePlace[]): Int32Array {
  const folded = new Int32Array(stacks.parent.length);
  for (let stack = 0; stack < folded.length; stack++) {
    const parent = stacks.parent.get(stack);
    const above = parent === NO_STACK ? NO_STACK : (folded[parent] as number);
    const caller = above === NO_STACK ? undefined : places[stacks.frame.get(above)];
    const isFolded =
      caller !== undefined &&
      (caller.module === MPI_MODULE ||
        (isPython(caller.kind) && isInterpreterCore(places[stacks.frame.get(stack)] as CodePlace)));
    folded[stack] = isFolded ? above : stack;
  }
  return folded;
}

/** Unlike a spread, it gives every profile the same shape, which keeps the loops over them quick. */
export function copyOf<Value extends object>(value: Value): Value {
  return Object.fromEntries(Object.entries(value)) as Value;
}

/** An entry with no symbol stays the same object, as others refer to the call that caused them. */
function demangleEntry(entry: GpuEntry, names: Names): GpuEntry {
  const { kind, name, location } = entry;
  if (kind !== 'kernel' && location.function === null) return entry;
  return {
    ...entry,
    name: kind === 'kernel' ? names.demangle(name) : name,
    location:
      location.function === null ? location : { ...location, function: names.demangle(location.function) },
  };
}

export function nameProfile(
  profile: Profile,
  names: NamesAndCode,
  rank: Rank,
  offset: RunTime,
): NamedProfile {
  const places = placesOfFrames(profile.frames, names);
  const threads = nameThreads(profile, places);
  const entries = profile.gpu.entries.map((entry) => demangleEntry(entry, names));
  const { stated } = profile;
  const functions = stated?.functions.map((row) => ({ ...row, name: names.demangle(row.name) })) ?? [];
  return Object.assign(copyOf(profile), {
    gpu: { ...profile.gpu, entries },
    stated: stated && { ...stated, functions },
    rank,
    offset,
    places,
    threads,
    foldedStacks: foldStacks(profile, places),
    decoded: names.decoded,
  });
}

export function placeOfStack(profile: NamedProfile, stack: StackIndex): CodePlace {
  return profile.places[profile.stacks.frame.get(stack)] as CodePlace;
}

/** From the end of MPI_Init to the start of MPI_Finalize; the whole life of a process without MPI. */
export function workingSpan({ info }: NamedProfile): TimeSpan {
  const end = Math.min(info.world?.finalizeStart ?? info.duration, info.duration);
  return { start: Math.min(info.world?.initEnd ?? 0, end), end };
}
