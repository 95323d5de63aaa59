/** Sorts each thread's CPU samples by what they can say about page faults. */
import { ACTIVITIES } from '../../model/activities.js';
import { activityOf } from '../../model/code-kinds.js';
import { addTo, getOrCreate, memoised } from '../../model/collections.js';
import type { StackIndex } from '../../model/frames.js';
import type { Nanoseconds } from '../../model/units.js';
import { chargeStacks, type StackCharge } from '../charged-stacks.js';
import type { CodePlace } from '../code-places.js';
import { type NamedProfile, placeOfStack } from '../named-profile.js';

/** The system calls by which an allocator takes memory from the kernel and gives it back. */
const MAPPING_CALL = /^(?:__GI_)?_*(?:m(?:un|re)?map(?:64)?|madvise|s?brk)$/;

/** A sample that is taken in a system call lands in the C library's function for it. */
const systemCallOf = memoised(({ kind, function: name }: CodePlace): 'mapping' | 'other' | null => {
  if (kind !== 'system') return null;
  if (MAPPING_CALL.test(name)) return 'mapping';
  const activity = activityOf(kind, name);
  return activity === 'io' || activity === 'kernel' ? 'other' : null;
});

export function isMappingCall(place: CodePlace): boolean {
  return systemCallOf(place) === 'mapping';
}

export interface ThreadSamples {
  /** In system calls of any kind. This system time is no page fault. */
  systemCallNs: Nanoseconds;
  /** Samples stop at an MPI call, so any of this time may be in system calls too. */
  mpiNs: Nanoseconds;
  /** In the program and its libraries, where a fault is the program's own. */
  computingNs: Nanoseconds;
  /** By stack: in the system calls that map and release memory, and in the rest of the allocator. */
  mapping: Map<StackIndex, Nanoseconds>;
  allocator: Map<StackIndex, Nanoseconds>;
}

/** By row of `threads`, without helpers. */
export const sortSamples = memoised((profile: NamedProfile): Map<number, ThreadSamples> => {
  const charges = chargeStacks(profile);
  const { samples } = profile.totals;
  const threads = new Map<number, ThreadSamples>();
  for (let row = 0; row < samples.stack.length; row++) {
    const [thread, stack, ns] = [samples.thread.get(row), samples.stack.get(row), samples.cpuNs.get(row)];
    if (ns === 0 || profile.threads[thread]?.isHelper !== false) continue;
    const sums = getOrCreate(threads, thread, () => ({
      systemCallNs: 0,
      mpiNs: 0,
      computingNs: 0,
      mapping: new Map(),
      allocator: new Map(),
    }));
    const { activity } = charges[stack] as StackCharge;
    const isProgram = ACTIVITIES[activity].part !== null && activity !== 'start-and-end';
    const call = systemCallOf(placeOfStack(profile, stack));
    if (call !== null) sums.systemCallNs += ns;
    else if (activity === 'mpi') sums.mpiNs += ns;
    else if (isProgram) sums.computingNs += ns;
    if (isProgram && call === 'mapping') addTo(sums.mapping, stack, ns);
    else if (activity === 'allocation') addTo(sums.allocator, stack, ns);
  }
  return threads;
});
