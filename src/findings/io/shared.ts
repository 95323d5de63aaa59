/** What the rules on file I/O share: from a cause's waste to the parts of a claim. */
import { sumUses } from '../../analysis/io/rank.js';
import type { FileUse } from '../../analysis/io/uses.js';
import { groupBy, sumOf } from '../../model/collections.js';
import { NOWHERE } from '../../model/finding.js';
import { describeFile, isDirection, OTHER_FILES } from '../../model/io.js';
import type { Nanoseconds } from '../../model/units.js';
import { describeList, inCode } from '../../model/wording.js';
import { type Language, languageOf } from '../language.js';
import type { Claim, RunFacts } from '../rule.js';
import { type WeighedWaste, weighWaste } from '../waste.js';
import type { Cause, IoWaste } from './causes.js';

export interface IoLoss<Found extends Cause> extends Pick<WeighedWaste<IoWaste>, 'who' | 'others'> {
  claim: WeighedWaste<IoWaste>['claim'] & Pick<Claim<string>, 'explainedSeconds'>;
  /** The rest describe the cause and the file that cost the worst rank most. */
  cause: Found;
  /** Of the thread that has the most. */
  ns: Nanoseconds;
  path: string | null;
  /** The names of that file and of others that the same function treats alike. */
  files: string;
  /** Their reads or their writes, whichever took longer; null if samples saw neither. */
  data: FileUse | null;
  /** ` in solve (solver.f90:210)`. */
  where: string;
  entry: string | null;
  language: Language | null;
}

/** Of the worst file's saving: a file with less is not named. */
const NAMED_FILE_SHARE = 0.3;

const savedBy = (rows: readonly IoWaste[]): Nanoseconds => sumOf(rows, ({ savedNs }) => savedNs);

/** Largest saving first. */
function ranked<Key>(rows: readonly IoWaste[], keyOf: (row: IoWaste) => Key): IoWaste[][] {
  return [...groupBy(rows, keyOf).values()].sort((a, b) => savedBy(b) - savedBy(a));
}

function largest<Key>(rows: readonly IoWaste[], keyOf: (row: IoWaste) => Key): IoWaste[] {
  return ranked(rows, keyOf)[0] ?? [];
}

export function weighIo<Found extends Cause>(
  facts: RunFacts,
  wastes: readonly IoWaste[],
): IoLoss<Found> | null {
  const weighed = weighWaste(facts, wastes);
  if (weighed === null) return null;
  const all = weighed.sites.flatMap(({ rows }) => rows);
  const inFunction = largest(all, ({ cause, location }) => `${cause} ${location.function}`);
  const files = ranked(inFunction, ({ use }) => use.path);
  const rows = files.filter((file) => savedBy(file) >= NAMED_FILE_SHARE * savedBy(files[0] ?? [])).flat();
  const paths = [...new Set(rows.map(({ use }) => use.path))];
  const [{ cause, use }] = largest(rows, ({ location }) => location.line) as [IoWaste];
  const uses = facts.summary.ranks.find(({ rank }) => rank === weighed.rank)?.io?.uses ?? [];
  const ofFile = uses.filter(({ path, operation }) => paths.includes(path) && isDirection(operation));
  const atFault = rows.flatMap((row) => (isDirection(row.use.operation) ? row.use : []));
  const { operation } = (atFault.length > 0 ? sumUses(atFault) : ofFile[0]) ?? {};
  const data = (atFault.length > 0 ? atFault : ofFile).filter((each) => each.operation === operation);
  // `blocked-time` reports the same waits, less exactly.
  const blockedShare = sumOf(all, (row) => row.use.blockedNs) / savedBy(all);
  const location = use.location ?? NOWHERE;
  return {
    claim: {
      ...weighed.claim,
      location,
      explainedSeconds: (weighed.claim.recoverableSeconds ?? 0) * blockedShare,
    },
    who: weighed.who,
    others: weighed.others,
    cause: cause as Found,
    ns: sumOf(
      largest(rows, ({ thread }) => thread),
      ({ ns }) => ns,
    ),
    path: paths[0] ?? null,
    files: describeList(paths.map(describeFile), 2),
    data: data.length > 0 ? sumUses(data) : null,
    where: inCode(location),
    entry: use.entry,
    language: languageOf(location),
  };
}

export function isManyFiles(path: string | null): boolean {
  return path === OTHER_FILES || path?.includes('*') === true;
}
