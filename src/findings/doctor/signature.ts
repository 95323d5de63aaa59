/** An error message that names its own cause is a row of data. The rows are in signatures/. */
import { sumOf } from '../../model/collections.js';
import type { Evidence, Message, MessagePatterns, Sighting } from '../../model/evidence.js';
import type { Problem } from './problem.js';

/** A function is given the named groups of the row's patterns, and may look up the user's own numbers. */
type Wording = string | ((values: Message['values'], evidence: Evidence) => string);

export interface Signature extends MessagePatterns, Pick<Problem, 'title' | 'explains'> {
  /** By default, a failure. */
  severity?: Problem['severity'];
  /** By default, certain. */
  certainty?: Problem['certainty'];
  cause: Wording;
  fix: Wording;
  /** What else to quote, where the inputs have it. */
  support?: (evidence: Evidence) => (Sighting | undefined)[];
  locate?: (evidence: Evidence) => Problem['location'];
}

/** A signature's wording. Rules that find the same cause without its message use it too. */
export function wordsOf(
  signature: Signature,
  evidence: Evidence,
  values: Message['values'] = {},
): Pick<Problem, 'id' | 'title' | 'cause' | 'fix'> {
  const word = (wording: Wording): string =>
    typeof wording === 'string' ? wording : wording(values, evidence);
  return { id: signature.id, title: signature.title, cause: word(signature.cause), fix: word(signature.fix) };
}

/** A signature's failure, inferred from other facts where its own message is absent. */
export function inferredFailure(signature: Signature, evidence: Evidence, seen: Problem['seen']): Problem {
  const { explains } = signature;
  return { ...wordsOf(signature, evidence), severity: 'failure', certainty: 'likely', seen, explains };
}

/** The first message of a name, with the count of them all. */
export function together(messages: readonly Message[]): Message | undefined {
  return messages[0] && { ...messages[0], count: sumOf(messages, ({ count }) => count) };
}

export function problemOf(signature: Signature, evidence: Evidence): Problem[] {
  const { id, severity = 'failure', certainty = 'certain', explains, support, locate } = signature;
  const messages = evidence.messages(id);
  if (messages.length === 0) return [];
  const entries = messages.flatMap((message) => Object.entries(message.values));
  const values = Object.fromEntries(entries.filter(([, value]) => value !== undefined).reverse());
  return [
    {
      ...wordsOf(signature, evidence, values),
      severity,
      certainty,
      explains,
      seen: [together(messages), ...(support?.(evidence) ?? [])],
      location: locate?.(evidence),
      culpritRanks: [...new Set(messages.flatMap(({ ranks }) => [...ranks]))].sort((a, b) => a - b),
    },
  ];
}
