/** Finds the members that each stalled collective still waits for. */
import { getOrCreate, groupBy, minOf } from '../../model/collections.js';
import type { Communicator } from '../../model/profile.js';
import type { Awaited } from '../../model/standing.js';
import type { Rank } from '../../model/units.js';
import type { WaitGraph, WaitNode } from './graph.js';
import type { NamedCall, Stall, StalledCall } from './stall.js';

/** No rank leaves these before all have entered. Any other may need only some of the members. */
const SYNCHRONISING = new Set(['MPI_Barrier', 'MPI_Allreduce']);

/** Each of a communicator's first different calls takes a pass over its members. The rest wait for any member. */
const MAX_MEETINGS_EXAMINED = 16;

/** A blocking collective, as one rank called it. */
export interface CollectiveCall extends NamedCall {
  number: number;
  root: Rank;
}

interface Entry {
  rank: Rank;
  awaited: Awaited;
  /** Null for a request, whose function is not known. */
  call: CollectiveCall | null;
  number: number;
}

function blockingCall(
  stall: Stall,
  { name, location }: StalledCall,
  awaited: Awaited,
): CollectiveCall | null {
  const counts = stall.communicators.get(awaited.communicator);
  if (awaited.kind !== 'collective' || awaited.number !== null || counts === undefined) return null;
  return { name, location, number: counts.collectives + 1, root: awaited.peer };
}

/** What the rank called, or is calling, as that collective of the communicator. */
export function collectiveAt(
  stall: Stall,
  communicator: number,
  number: number | null,
): CollectiveCall | undefined {
  const current = stall.calls.flatMap((call) =>
    call.awaited
      .slice(0, 1)
      .flatMap(
        (awaited) => (awaited.communicator === communicator && blockingCall(stall, call, awaited)) || [],
      ),
  );
  const past = stall.pastCollectives.filter((call) => call.communicator === communicator);
  return number === null ? current[0] : [...current, ...past].find((call) => call.number === number);
}

export function isSameCollective(a: CollectiveCall, b: CollectiveCall): boolean {
  return a.name === b.name && a.root === b.root;
}

/** Null where the members are not known, or some have no record. */
export function membersOf(group: Communicator | undefined, recordedRanks: number): Rank[] | null {
  if (group === undefined || group.isInter || group.size > recordedRanks) return null;
  return group.members.flatMap(({ first, step, count }) =>
    Array.from({ length: count }, (_, at) => first + at * step),
  );
}

export class CollectiveWaits {
  private readonly nodes = new Map<Awaited, WaitNode>();

  constructor(
    private readonly graph: WaitGraph,
    private readonly stalls: ReadonlyMap<Rank, Stall>,
    recordedRanks: number,
  ) {
    const byCommunicator = new Map<number, Entry[]>();
    for (const [rank, stall] of stalls) {
      for (const stalled of stall.calls) {
        for (const awaited of stalled.awaited.filter(({ kind }) => kind === 'collective')) {
          const call = blockingCall(stall, stalled, awaited);
          const number = call?.number ?? awaited.number;
          if (number !== null)
            getOrCreate(byCommunicator, awaited.communicator, () => []).push({ rank, awaited, call, number });
        }
      }
    }
    for (const [id, entries] of byCommunicator) {
      const members = membersOf(stalls.get(entries[0]?.rank ?? 0)?.groups.get(id), recordedRanks);
      if (members !== null) this.addCommunicator(id, members, entries);
    }
  }

  nodeOf(awaited: Awaited): WaitNode {
    return this.nodes.get(awaited) ?? this.graph.free;
  }

  private addCommunicator(id: number, members: readonly Rank[], entries: Entry[]): void {
    const { graph } = this;
    // Ranks in the same function are taken to have met whatever their counts, since libraries let a program
    // get away with leaving out an empty collective on some ranks.
    const meetings = groupBy(
      entries.sort((a, b) => a.number - b.number),
      ({ call, number }) => (call === null ? number : `${call.name} ${call.root}`),
    );
    const anyMember = graph.any(members.map((member) => graph.rank(member)));
    for (const [index, meeting] of [...meetings.values()].entries()) {
      const unexamined = meeting[0]?.call ? anyMember : graph.free;
      const node = index < MAX_MEETINGS_EXAMINED ? this.waitOfMeeting(id, members, meeting) : unexamined;
      for (const { awaited } of meeting) this.nodes.set(awaited, node);
    }
  }

  private waitOfMeeting(id: number, members: readonly Rank[], meeting: readonly Entry[]): WaitNode {
    const { graph } = this;
    const present = new Set(meeting.map(({ rank }) => rank));
    const number = minOf(meeting, (entry) => entry.number);
    const call = meeting[0]?.call ?? null;
    const awaited = members
      .filter((member) => !present.has(member))
      .flatMap((member): WaitNode | [] => {
        const stall = this.stalls.get(member);
        const count = stall?.communicators.get(id)?.collectives;
        if (stall === undefined || count === undefined) return graph.free;
        const instead = collectiveAt(stall, id, number);
        const isMismatch = instead !== undefined && (call === null || !isSameCollective(instead, call));
        return count < number || isMismatch ? graph.rank(member) : [];
      });
    return SYNCHRONISING.has(call?.name ?? '') ? graph.all(awaited) : graph.any(awaited);
  }
}
