/** How steps, which may overlap, make up the job's time, and what the job gains when some of them get shorter. */
import { addTo, countAtOrBelow, sumOf } from '../../model/collections.js';
import { type JobStep, lengthOf } from '../../model/script.js';
import type { Nanoseconds, TimeSpan } from '../../model/units.js';
import { type Activity, activeNs } from './activity.js';

/** A stretch of the job in which no step starts or ends. */
export interface Interval extends TimeSpan {
  /** Of the steps at work in it. */
  steps: number;
  cores: number;
  weight: number;
}

interface Piece extends TimeSpan {
  activity: Activity;
}

/** So that a step which only waits has the time in which nothing else runs. */
const LEAST_WEIGHT = 1 / 1024;

function weightOf({ cores }: Activity): number {
  return Math.max(LEAST_WEIGHT, cores);
}

function cutIntoIntervals(pieces: readonly Piece[], elapsedNs: Nanoseconds): Interval[] {
  const changes = pieces.flatMap(({ start, end, activity }) => [
    { time: start, sign: 1, activity },
    { time: end, sign: -1, activity },
  ]);
  const intervals: Interval[] = [];
  let now = { start: 0, steps: 0, cores: 0, weight: 0 };
  for (const { time, sign, activity } of changes.sort((a, b) => a.time - b.time)) {
    if (time > now.start) intervals.push({ ...now, end: time });
    const steps = now.steps + sign;
    // With no step left the sums start afresh, free of rounding errors.
    const [cores, weight] =
      steps === 0 ? [0, 0] : [now.cores + sign * activity.cores, now.weight + sign * weightOf(activity)];
    now = { start: time, steps, cores, weight };
  }
  if (elapsedNs > now.start) intervals.push({ ...now, end: elapsedNs });
  return intervals;
}

export class Schedule {
  readonly intervals: Interval[];
  /** In which no step was at work. */
  readonly gaps: TimeSpan[];
  readonly gapNs: Nanoseconds;
  /** Each step's part of the job's time. With the gaps, they add up to it. */
  readonly wallNs: Map<JobStep, Nanoseconds>;
  /** For how long each step worked beside another. */
  readonly overlappedNs: Map<JobStep, Nanoseconds>;
  /** In order of end. */
  private readonly pieces: Piece[];

  constructor(
    readonly activities: readonly Activity[],
    readonly elapsedNs: Nanoseconds,
  ) {
    this.pieces = activities
      .flatMap((activity) => activity.spans.map((span) => ({ ...span, activity })))
      .filter((piece) => lengthOf(piece) > 0)
      .sort((a, b) => a.end - b.end);
    this.intervals = cutIntoIntervals(this.pieces, elapsedNs);
    this.gaps = this.intervals.filter(({ steps }) => steps === 0).map(({ start, end }) => ({ start, end }));
    this.gapNs = sumOf(this.gaps, lengthOf);
    this.wallNs = this.shareOut(lengthOf);
    this.overlappedNs = this.sumOver((interval) => (interval.steps > 1 ? lengthOf(interval) : 0));
  }

  /** Divides an amount of each interval among the steps in it, by their cores. */
  shareOut(amountOf: (interval: Interval) => number): Map<JobStep, number> {
    return this.sumOver(
      (interval) => (interval.steps === 0 ? 0 : amountOf(interval) / interval.weight),
      weightOf,
    );
  }

  /**
   * The script's own order is not recorded, so a step is taken to wait for all that ended before it began. The job
   * then lasts as long as its critical path: the longest chain of steps that don't overlap. In a pipeline, a step's
   * waiting is for its neighbours, and would shrink with them.
   */
  saving(savedNs: ReadonlyMap<JobStep, Nanoseconds>): Nanoseconds {
    const lengthAfter = ({ activity, ...span }: Piece, saved: Nanoseconds): Nanoseconds => {
      const wholeNs = activeNs(activity);
      const slackNs = Math.min((1 - activity.load) * wholeNs, this.overlappedNs.get(activity.step) ?? 0);
      return lengthOf(span) * Math.max(0, 1 - (slackNs + saved) / wholeNs);
    };
    const before = this.criticalPath((piece) => lengthAfter(piece, 0));
    return before - this.criticalPath((piece) => lengthAfter(piece, savedNs.get(piece.activity.step) ?? 0));
  }

  /** Weighted interval scheduling. */
  private criticalPath(lengthFor: (piece: Piece) => Nanoseconds): Nanoseconds {
    const ends = Float64Array.from(this.pieces, ({ end }) => end);
    const longest = new Float64Array(this.pieces.length + 1);
    for (const [index, piece] of this.pieces.entries()) {
      const through = (longest[countAtOrBelow(ends, piece.start)] as number) + lengthFor(piece);
      longest[index + 1] = Math.max(longest[index] as number, through);
    }
    return longest.at(-1) as number;
  }

  /** By prefix sums, so that ten thousand steps at once cost no more than ten thousand in a row. */
  private sumOver(
    amountOf: (interval: Interval) => number,
    factorOf: (activity: Activity) => number = () => 1,
  ): Map<JobStep, number> {
    const upTo = new Map([[0, 0]]);
    let total = 0;
    for (const interval of this.intervals) {
      total += amountOf(interval);
      upTo.set(interval.end, total);
    }
    const sums = new Map<JobStep, number>();
    for (const { start, end, activity } of this.pieces)
      addTo(sums, activity.step, factorOf(activity) * ((upTo.get(end) ?? 0) - (upTo.get(start) ?? 0)));
    return sums;
  }
}
