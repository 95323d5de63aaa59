/** Ranks that wait for each other, for a collective that another replaced, or for a rank that has finished. */
import { type CollectiveCall, collectiveAt, isSameCollective } from '../../analysis/standing/collectives.js';
import type { Deadlock, Link } from '../../analysis/standing/deadlock.js';
import type { NamedCall, Stall } from '../../analysis/standing/stall.js';
import { addTo, groupBy, minOf } from '../../model/collections.js';
import { NOWHERE } from '../../model/finding.js';
import { NO_RANK } from '../../model/profile.js';
import { rangesOf } from '../../model/ranges.js';
import type { Rank } from '../../model/units.js';
import { capitalise, describeNs, describeRanks, plural } from '../../model/wording.js';
import type { Claim, RunFacts } from '../rule.js';
import { describePlace } from './shared.js';

const MAX_LINKS_SHOWN = 6;

type Stalls = ReadonlyMap<Rank, Stall>;

function describeCall({ name, location }: NamedCall): string {
  const place = describePlace(location ?? NOWHERE);
  return place === '' ? name : `${name} (${place})`;
}

function describeCollective(call: CollectiveCall): string {
  return call.root === NO_RANK ? describeCall(call) : `${describeCall(call)} with rank ${call.root} as root`;
}

/** The two calls that should have been one, if that is what the link waits for. */
function findMismatch(
  { rank, blocker, awaited }: Link,
  stalls: Stalls,
): [CollectiveCall, CollectiveCall] | null {
  if (awaited.kind !== 'collective' || awaited.number !== null) return null;
  const own = collectiveAt(stalls.get(rank) as Stall, awaited.communicator, null);
  const other = own && collectiveAt(stalls.get(blocker) as Stall, awaited.communicator, own.number);
  return own && other && !isSameCollective(own, other) ? [own, other] : null;
}

function describeNeed({ awaited: { kind, peer, tag }, blocker }: Link): string {
  const message = tag < 0 ? 'a message' : `a message with tag ${tag}`;
  if (kind === 'collective') return `rank ${blocker} to join it`;
  if (kind === 'send') return `rank ${blocker} to receive ${message}`;
  return `${message} from ${peer === NO_RANK ? 'any rank, and none can send one' : `rank ${blocker}`}`;
}

function describeLink(link: Link, stalls: Stalls): string {
  const { rank, call, blocker } = link;
  const waits = `Rank ${rank} has waited ${describeNs(call.span.end - call.span.start)} in`;
  const [own, other] = findMismatch(link, stalls) ?? [];
  if (own && other)
    return `${waits} ${describeCollective(own)}, where rank ${blocker} called ${describeCollective(other)}.`;
  const finalize = stalls.get(blocker)?.finalize;
  const finished = finalize ? ` Rank ${blocker} has called ${describeCall(finalize)}.` : '';
  return `${waits} ${describeCall(call)} for ${describeNeed(link)}.${finished}`;
}

function headline(cause: readonly Link[], stalls: Stalls): Pick<Claim<'deadlock'>, 'title' | 'fix'> {
  const [first] = cause as [Link];
  if (cause.some((link) => findMismatch(link, stalls))) {
    return {
      title: 'Deadlock: the ranks call different collectives',
      fix: 'Make every rank of the communicator call the same collectives, in the same order and with the same root. Look for a branch on the rank or on local data round these calls.',
    };
  }
  if (stalls.get(first.blocker)?.calls.length === 0) {
    return {
      title: `Deadlock: rank ${first.blocker} has called MPI_Finalize while rank ${first.rank} waits for it`,
      fix: `Find why rank ${first.blocker} never made the matching call: a loop that ends sooner there, an early return, or another tag or communicator.`,
    };
  }
  const ranks = describeRanks(rangesOf(cause.map(({ rank }) => rank)));
  const title = `Deadlock: ${ranks} ${cause.length === 1 ? 'waits for itself' : 'wait for each other'}`;
  if (cause.every(({ awaited }) => awaited.kind === 'send')) {
    return {
      title,
      fix: 'Post the receives first with MPI_Irecv, or use MPI_Sendrecv. A send may wait for its receive, even where smaller messages got through.',
    };
  }
  if (cause.some(({ awaited }) => awaited.kind === 'collective'))
    return {
      title,
      fix: 'Make these ranks reach their collectives and messages in the same order, with none left out.',
    };
  return {
    title,
    fix: 'Check that the peer, tag and communicator of each receive match a send, and start that send before waiting, as MPI_Sendrecv does.',
  };
}

/** The rank that departs from the others is the likeliest to be wrong. */
function oddOneOut(cause: readonly Link[], { links }: Deadlock): Link {
  const ranksByCall = new Map<string, number>();
  for (const { call } of links.values()) addTo(ranksByCall, describeCall(call), 1);
  const ranksInCall = ({ call }: Link): number => ranksByCall.get(describeCall(call)) ?? 0;
  const smallest = minOf(cause, ranksInCall);
  return cause.find((link) => ranksInCall(link) === smallest) as Link;
}

/** Many ranks that miss one in the same collective are one cause, and only that one is to blame. */
function culpritsOf(cause: readonly Link[], stalls: Stalls): Rank[] {
  return cause.flatMap(({ rank, blocker, awaited }) =>
    awaited.kind === 'collective' && stalls.get(blocker)?.finalize ? [blocker] : [rank, blocker],
  );
}

export function describeDeadlock(deadlock: Deadlock, stalls: Stalls): Claim<'deadlock'> {
  const alike = groupBy(deadlock.causes, (cause) =>
    [...new Set(cause.map(({ call }) => describeCall(call)))].sort().join(),
  );
  const examples = [...alike.values()].map(([cause]) => cause as Link[]);
  const [first] = examples as [Link[]];
  const shown = examples.flat().slice(0, MAX_LINKS_SHOWN);
  const lines = shown.map((link) => describeLink(link, stalls));
  if (first.length > shown.length)
    lines.push(`The cycle goes on through ${plural(first.length - shown.length, 'more rank')}.`);
  const rest = [...deadlock.links.keys()].filter((rank) => !shown.some((link) => link.rank === rank));
  if (rest.length > 0) lines.push(`${capitalise(describeRanks(rangesOf(rest)))} can't go on either.`);
  return {
    id: 'deadlock',
    ...headline(first, stalls),
    evidence: lines.join('\n'),
    recoverableSeconds: null,
    culpritRanks: [...new Set(deadlock.causes.flatMap((cause) => culpritsOf(cause, stalls)))].sort(
      (a, b) => a - b,
    ),
    location: oddOneOut(first, deadlock).call.location ?? NOWHERE,
  };
}

export function deadlock({ hang }: Pick<RunFacts, 'hang'>): Claim<'deadlock'>[] {
  return hang === null ? [] : [describeDeadlock(hang.deadlock, hang.stalls)];
}
