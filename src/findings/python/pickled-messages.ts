/** mpi4py's lower-case calls pickle what they send, which copies an array on both sides of every message. */
import { plural } from '../../model/wording.js';
import { describeWaste } from '../libraries/shared.js';
import type { Rule } from '../rule.js';
import { predicted, weighWaste } from '../waste.js';

/** What an upper-case call still takes in mpi4py. */
const BUFFER_CALL_NS = 1000;

export const pickledMessages: Rule<'pickled-messages'> = (facts) => {
  const waste = weighWaste(
    facts,
    facts.summary.ranks.flatMap(({ rank, python }) =>
      (python?.pickling ?? []).map((line) => ({
        ...line,
        rank,
        savedNs: line.ns - BUFFER_CALL_NS * line.calls,
      })),
    ),
  );
  if (waste === null) return [];
  const [{ ns, rows }] = waste.sites;
  const [{ calls, isNumPy }] = rows;
  return [
    {
      id: 'pickled-messages',
      title: 'mpi4py pickles the messages',
      ...waste.claim,
      evidence: [
        ...describeWaste(waste, () => 'pickling and unpickling messages'),
        `That is ${Math.round(ns / calls / 1000)} µs for each of ${plural(calls, 'call')}.`,
        predicted('an array is sent from its own memory, with no pickling'),
      ].join('\n'),
      fix: `${isNumPy ? 'Use' : 'Send the data as NumPy arrays, with'} the upper-case methods: \`comm.Send(a, dest)\`, \`comm.Recv(a, source)\`, \`comm.Bcast(a)\` or \`comm.Allreduce(a, total)\`. Make each receiving array once, outside the loop.`,
    },
  ];
};
