/** What the rules about libraries share. */
import { fileUsedAt } from '../../analysis/io/rank.js';
import type { Direction, LibraryUse } from '../../analysis/libraries/uses.js';
import { NO_LINE } from '../../analysis/libraries.js';
import { NOWHERE } from '../../model/finding.js';
import type { SourceLocation } from '../../model/names.js';
import { describeList, describeNs, inCode } from '../../model/wording.js';
import type { RunFacts } from '../rule.js';
import type { Waste, WasteSite, WeighedWaste } from '../waste.js';

export type UseOf<Kind> = Extract<LibraryUse, { kind: Kind }>;

export interface LibraryWaste<Kind> extends Waste {
  use: UseOf<Kind>;
}

/** Of the first line's time: a line with less is not named. */
const NAMED_SHARE = 0.15;
const MAX_LINES_NAMED = 3;

/** `savedShare` is the part of a use's time that the fix takes away. */
export function wastesOf<Kind extends LibraryUse['kind']>(
  { summary }: RunFacts,
  kind: Kind,
  savedShare: (use: UseOf<Kind>) => number,
): LibraryWaste<Kind>[] {
  return summary.ranks.flatMap(({ rank, libraries }) =>
    libraries.flatMap(({ use: any, location, threads }) => {
      if (any.kind !== kind) return [];
      const use = any as UseOf<Kind>;
      return [...threads].map(([thread, ns]) => ({
        rank,
        thread,
        location,
        use,
        ns,
        savedNs: ns * savedShare(use),
      }));
    }),
  );
}

const isPlaced = (location: SourceLocation): boolean => location.function !== NO_LINE.function;

/** The claim's figures, and no location where the user's line is unknown. */
export function claimOf({ claim, sites }: WeighedWaste<Waste>): WeighedWaste<Waste>['claim'] {
  return { ...claim, location: sites.map(({ location }) => location).find(isPlaced) ?? NOWHERE };
}

/** Who spends how long `doing` what at the first line, the next few lines, and what the other ranks do. */
export function describeWaste<Row extends Waste>(
  { who, sites: [first, ...rest], others }: WeighedWaste<Row>,
  doing: (site: WasteSite<Row>) => string,
): string[] {
  const place = ({ location }: WasteSite<Row>): string => (isPlaced(location) ? inCode(location) : '');
  const more = rest
    .filter(({ ns }) => ns >= NAMED_SHARE * first.ns)
    .map((site) => `${describeNs(site.ns)}${place(site) || ' elsewhere'}`);
  return [
    `${who} spends ${describeNs(first.ns)} ${doing(first)}${place(first) && ','}${place(first)}.`,
    ...(more.length > 0 ? [`It also spends ${describeList(more, MAX_LINES_NAMED)}.`] : []),
    ...others,
  ];
}

/** The direction of most of the line's time that has one. */
export function directionAt({ rows }: WasteSite<Waste & { use: { direction: Direction } }>): Direction {
  return rows.find(({ use }) => use.direction !== null)?.use.direction ?? null;
}

/** The path of the file that the first line reads or writes. Null when no sample shows one. */
export function pathAt({ summary }: RunFacts, { rank, sites }: WeighedWaste<Waste>): string | null {
  const io = summary.ranks.find((each) => each.rank === rank)?.io ?? null;
  return fileUsedAt(io, sites[0].location)?.path ?? null;
}
