/** Tells the reader of each view what it lacks, and how to get it. */
import { sumOf } from '../../model/collections.js';
import { type Detail, type DetailPart, SHORT_PATHS } from '../../model/detail.js';
import { plural } from '../../model/wording.js';
import type { DetailPlan } from './plan.js';
import type { Shortfall } from './rank-detail.js';

const FEWER_RANKS = 'Report again with --rank for fewer ranks.';
const NARROWER = 'Report again with --from, --to or --rank for every event of a stretch.';
const SHORTER = 'Report again with --from or --to to place each call.';
const LARGER_BUDGET = 'Record with a larger --budget to keep more.';

const EXPLANATIONS: Record<Shortfall, Partial<Record<DetailPart, string>>> = {
  'unread-calls': {
    heatmap: `In so long a run, the time in MPI is exact for each period of the totals (up to 1/64 of the time so far), and is placed within it by samples. ${SHORTER}`,
    traffic: `In so long a run, messages are spread evenly over each period of the totals. ${SHORTER}`,
  },
  'thinned-calls': {
    heatmap: `The recording kept only some MPI calls. The others' time is exact for each period of the totals (up to 1/64 of the time so far), and is placed within it by samples. ${LARGER_BUDGET}`,
    timeline: `The recording kept every MPI call only for a while, and then in short windows. ${LARGER_BUDGET}`,
  },
  'thinned-samples': {
    paths: `The recording kept only some samples, so the times of a selected span are estimates. ${LARGER_BUDGET}`,
    heatmap: `The recording kept only some samples, so CPU time is spread evenly over each period of the totals. ${LARGER_BUDGET}`,
    timeline: `Functions are named only until the recording began to leave samples out. ${LARGER_BUDGET}`,
  },
  'thinned-gpu': {
    heatmap: `The recording kept only some GPU events, so later GPU time is spread evenly over each period of the totals. ${LARGER_BUDGET}`,
    timeline: `The recording kept only some GPU events. ${LARGER_BUDGET}`,
  },
  'events-cut': {
    timeline: `The page has room for every event only in close-ups, which are marked above the lanes. ${NARROWER}`,
  },
  'arrows-cut': { timeline: `The page has no room for the arrows of later messages. ${NARROWER}` },
  'threads-joined': { timeline: `Some threads share a lane, which shows their mean. ${FEWER_RANKS}` },
  'lanes-left-out': { timeline: `Some GPUs have no lane. ${FEWER_RANKS}` },
  'names-left-out': { timeline: `The page has no room for some events' names. ${NARROWER}` },
  'short-paths': {
    paths: `${SHORT_PATHS.name} stands for those that the page has no room for. ${FEWER_RANKS}`,
  },
  'clocks-unknown': {
    heatmap: 'The input does not put its processes on one clock, so each starts at 0.',
    timeline: 'The input does not put its processes on one clock, so each starts at 0.',
  },
};

export function detailNotes(plan: DetailPlan, shortfalls: ReadonlySet<Shortfall>): Detail['notes'] {
  const notes: Detail['notes'] = { paths: [], heatmap: [], timeline: [], traffic: [] };
  const ranks = sumOf(plan.rows.count, (count) => count);
  const size = plan.rows.count[0] ?? 1;
  if (size > 1) {
    const remedy = `For single ranks, report again with --rank and at most ${plan.limits.singleRanks} of them.`;
    notes.paths.push(`Ranks are kept in groups of ${size}, so a selection takes in whole groups. ${remedy}`);
    notes.heatmap.push(`Each row holds ${size} ranks. ${remedy}`);
    notes.traffic.push(`Each row and column sums ${size} ranks. ${remedy}`);
    notes.timeline.push(
      `${plan.laneRanks.length} of ${plural(ranks, 'rank')} have lanes: the chief ones that findings name, and runs of neighbours. Report again with --rank for others.`,
    );
  }
  for (const [shortfall, parts] of Object.entries(EXPLANATIONS)) {
    if (!shortfalls.has(shortfall as Shortfall)) continue;
    for (const [part, note] of Object.entries(parts)) notes[part as DetailPart].push(note);
  }
  return notes;
}
