import { DetailMerger } from '../../src/analysis/detail/merge.js';
import { LIMITS, planDetail } from '../../src/analysis/detail/plan.js';
import { detailOfRank } from '../../src/analysis/detail/rank.js';
import { type Detail, FULL_SHARE, LANE_STATES, NO_SHARE } from '../../src/model/detail.js';
import type { PathNode } from '../../src/model/detail-query.js';

export const ALL = { ranks: null, time: null };

/** Of one profile a rank. Each rank's part crosses between threads, and they are merged last to first. */
export function detailOf(profiles, limits = {}, clocks = []): Detail {
  const plan = planDetail(
    {
      ranks: profiles.map(({ rank }) => rank),
      span: { start: 0, end: Math.max(...profiles.map(({ info }) => info.duration)) },
      finestBinNs: 0,
      notableRanks: [],
      clocks,
    },
    { ...LIMITS, ...limits },
  );
  const merger = new DetailMerger(plan);
  for (const profile of profiles.toReversed())
    merger.add(structuredClone(detailOfRank([profile], profile.rank, plan)));
  return merger.finish();
}

export function segmentsOf({ timeline, axis }: Detail, lane: number) {
  const { lanes, segments, activities } = timeline;
  const [first, end] = [lanes[lane - 1]?.segmentsEnd ?? 0, lanes[lane].segmentsEnd];
  return Array.from({ length: end - first }, (_, at) => ({
    ...activities[segments.activity[first + at]],
    segment: first + at,
    rank: lanes[lane].rank,
    start: segments.start[first + at],
    end: first + at + 1 < end ? segments.start[first + at + 1] : axis.end,
  }));
}

function inBin({ axis }: Detail, bin: number, { start, end }): number {
  const from = axis.start + bin * axis.binNs;
  return Math.max(0, Math.min(end, from + axis.binNs) - Math.max(start, from));
}

/** All that a lane draws in a state's colour: its events, and its share of the summed stretches. */
export function drawnNs(detail: Detail, lane: number, state: string): number {
  const { kind, sharesStart } = detail.timeline.lanes[lane];
  const { bins } = detail.axis;
  const shares = detail.timeline.shares.subarray(sharesStart + LANE_STATES[kind].indexOf(state) * bins);
  let ns = 0;
  for (const segment of segmentsOf(detail, lane)) {
    if (segment.state === state) ns += segment.end - segment.start;
    for (let bin = 0; segment.state === 'summed' && bin < bins; bin++)
      ns += (inBin(detail, bin, segment) * shares[bin]) / FULL_SHARE;
  }
  return ns;
}

/** What a row of the heatmap adds up to, for a rank that lived through `life`. */
export function heatNs(detail: Detail, measure: string, row: number, life = detail.axis): number {
  const { bins } = detail.axis;
  const layer = detail.heatmap.find((each) => each.measure === measure);
  return [...(layer?.mean.subarray(row * bins, (row + 1) * bins) ?? [])].reduce(
    (ns, share, bin) => ns + (share === NO_SHARE ? 0 : (inBin(detail, bin, life) * share) / FULL_SHARE),
    0,
  );
}

/** Total time by path, of the page's tree or the report's. */
export function totalsByPath(node: PathNode, above = '', totals = {}): Record<string, number> {
  for (const child of node.children.values()) {
    const path = `${above}/${child.kind} ${child.module} ${child.name}`;
    totals[path] = child.totalNs;
    totalsByPath(child, path, totals);
  }
  return totals;
}
