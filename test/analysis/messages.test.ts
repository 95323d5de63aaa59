import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { NONE } from '../../src/analysis/messages.js';
import { TRUE_CLOCK } from '../../src/analysis/waits/clock-fit.js';
import { Part } from '../../src/model/profile.js';
import { Numbering } from '../../src/output/export/numbering.js';
import { ExportProcess } from '../../src/output/export/process.js';
import { StackTable } from '../../src/output/export/stacks.js';
import { detailOf } from '../detail/support.js';
import { profilesOf, traceOf } from './drawn-run.js';
import { MS } from './simulate.js';

interface Message {
  from: number;
  tag: number;
  communicator: number;
  /** How rank 0 receives it: blocking or not, and by name or through a wildcard. */
  by: 'recv' | 'irecv' | 'recv any' | 'irecv any';
  /** A request is completed after this many further receives were posted. */
  delay: number;
  isProbed: boolean;
}

const PLAIN: Message = { from: 1, tag: 7, communicator: 1, by: 'recv', delay: 0, isProbed: false };

/**
 * Ranks 1 and 2 send, and rank 0 posts its receives in the same order, so the n-th receive gets the n-th message.
 * Parts are numbered as by the collector. Every call has a start of its own, by which the pairs name it.
 */
function run(messages: Message[], isKept = (_call: number): boolean => true) {
  const calls = [[], [], []];
  let count = 0;
  const now = (): number => (count + 2) * MS;
  const call = (rank: number, name: string, ...parts): number => {
    const enter = now();
    calls[rank].push({ name, family: 'send', enter, exit: enter + MS / 2, parts, inWindow: 1, id: count++ });
    return enter;
  };
  const channels = new Map();
  const channelOf = ({ from, tag, communicator }: Message) => {
    const key = `${from} ${tag} ${communicator}`;
    if (!channels.has(key)) channels.set(key, { sent: 0, received: 0, lastPosted: 0 });
    return channels.get(key);
  };
  const sends = messages.map((message) => {
    const { from, tag, communicator } = message;
    const number = ++channelOf(message).sent;
    return call(from, 'send', { kind: Part.send, peer: 0, tag, communicator, number, value: 8 });
  });

  const pairs: string[] = [];
  const probes = new Map<number, number>();
  const pending: { due: number; complete: () => void }[] = [];
  for (const [index, message] of messages.entries()) {
    const channel = channelOf(message);
    const part = { peer: message.from, tag: message.tag, communicator: message.communicator, value: 0 };
    if (message.isProbed)
      probes.set(
        sends[index],
        call(0, 'probe', { ...part, kind: Part.probed, number: channel.received + 1 }),
      );
    const posted = now();
    const takeNumber = (): number => {
      channel.lastPosted = Math.max(channel.lastPosted, posted);
      return ++channel.received;
    };
    const isWildcard = message.by.endsWith('any');
    const number = isWildcard ? null : takeNumber();
    const complete = (name = 'wait'): void => {
      const kind = isWildcard && channel.lastPosted > posted ? Part.receivedOutOfOrder : Part.received;
      const done = call(0, name, { ...part, kind, number: number ?? takeNumber(), value: now() - posted });
      pairs.push(`${sends[index]} ${done}`);
    };
    if (message.by.startsWith('recv')) complete('recv');
    else {
      call(0, 'irecv', ...(isWildcard ? [] : [{ ...part, kind: Part.receivePosted, number }]));
      pending.push({ due: Math.min(index + message.delay, messages.length - 1), complete });
    }
    for (const request of pending) if (request.due === index) request.complete();
  }

  const results = calls.map((all) => {
    return { calls: all, kept: all.filter(({ id }) => isKept(id)), work: [], thinning: [], end: now() };
  });
  const profiles = profilesOf(results);
  for (const { communicators } of profiles)
    communicators.set(2, { id: 2 ** 40 + 1, size: 3, isInter: true, members: [] });
  return { profiles, pairs: pairs.sort(), probes };
}

function pairsInWaits(profiles, end = 'receiveDone'): string[] {
  const { messages, calls } = traceOf(profiles);
  return [...messages.sendStart.toArray()]
    .map((send, row) => [send, messages[end].get(row)])
    .filter((pair) => !pair.includes(NONE))
    .map((pair) => pair.map((call) => calls.enter.get(call)).join(' '))
    .sort();
}

function pairsOnPage(profiles): string[] {
  const { messages, segments } = detailOf(profiles).timeline;
  return Array.from(
    messages.from,
    (from, row) => `${segments.start[from]} ${segments.start[messages.to[row]]}`,
  ).sort();
}

function pairsInExports(profiles): string[] {
  const shared = { stacks: new StackTable(), channels: new Numbering<string>(1) };
  const events = profiles.flatMap((profile) => [
    ...new ExportProcess(profile, TRUE_CLOCK, shared).mpiEvents(),
  ]);
  const ends = (side: 'sent' | 'received'): [string, number][] =>
    events.flatMap((event) =>
      event[side].map(({ channel, number }) => [`${channel} ${number}`, event.start]),
    );
  const sends = new Map(ends('sent'));
  return ends('received')
    .flatMap(([id, start]) => (sends.has(id) ? `${sends.get(id)} ${start}` : []))
    .sort();
}

function expectPairs(profiles, pairs: string[]): void {
  expect({
    waits: pairsInWaits(profiles),
    page: pairsOnPage(profiles),
    exports: pairsInExports(profiles),
  }).toEqual({
    waits: pairs,
    page: pairs,
    exports: pairs,
  });
}

const anyMessages = fc.array(
  fc.record<Message>({
    from: fc.constantFrom(1, 1, 1, 2),
    tag: fc.constantFrom(7, 7, 7, 8),
    communicator: fc.constantFrom(1, 1, 1, 2),
    by: fc.constantFrom('recv', 'irecv', 'recv any', 'irecv any', 'irecv any'),
    delay: fc.nat(8),
    isProbed: fc.boolean(),
  }),
  { minLength: 1, maxLength: 25, size: 'max' },
);

describe('waits, the page and the exports', () => {
  const OVERTAKEN: Message = { ...PLAIN, by: 'irecv any', delay: 2 };

  it('give the first message to a wildcard receive that was posted first and completed last', () => {
    const { profiles, pairs } = run(
      Array.from({ length: 5 }, () => [{ ...OVERTAKEN, delay: 1 }, PLAIN]).flat(),
    );
    expect(pairs).toHaveLength(10);
    expectPairs(profiles, pairs);
  });

  it('pair every send with the receive that got it', () => {
    const property = fc.property(anyMessages, (messages) => {
      const { profiles, pairs } = run(messages);
      expectPairs(profiles, pairs);
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });

  it('pair the same calls when the timeline lacks some', () => {
    const property = fc.property(anyMessages, fc.array(fc.nat(70), { minLength: 8 }), (messages, dropped) => {
      const { profiles } = run(messages, (call) => !dropped.includes(call));
      expectPairs(profiles, pairsInWaits(profiles));
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });

  // Calls 0 to 2 are the sends, 3 posts the wildcard, 4 and 5 overtake it, and 6 completes it.
  it('move a wildcard receive past an overtaker that the timeline lacks', () => {
    const { profiles, pairs } = run([OVERTAKEN, PLAIN, PLAIN], (call) => call !== 5);
    expectPairs(profiles, pairs.slice(0, 2));
  });
});

it('a probe waits for the message that it found, whatever wildcard receives are pending', () => {
  const property = fc.property(anyMessages, (messages) => {
    const { profiles, probes } = run(messages);
    expect(pairsInWaits(profiles, 'probe')).toEqual([...probes].map((pair) => pair.join(' ')).sort());
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
