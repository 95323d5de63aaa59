/** A process's CPU time by call path and time. The totals say how much, and the timeline when. */
import { getOrCreate } from '../../model/collections.js';
import { NO_PATH, type PathLabel } from '../../model/detail.js';
import type { Nanoseconds } from '../../model/units.js';
import { keyOf, levelsOf, stackTimes } from '../call-tree.js';
import type { CodePlace } from '../code-places.js';
import { placeOfStack } from '../named-profile.js';
import type { SelectedProfile } from '../selection.js';
import type { Pieces } from './pieces.js';
import type { DetailPlan, ProcessClock } from './plan.js';
import { binOf, lastBinOf } from './series.js';

/** A call tree as columns, in which a parent comes before its children. */
export interface PathData {
  labels: PathLabel[];
  parent: number[];
  label: number[];
  selfNs: Nanoseconds[];
}

const MAX_LABELS = 2 ** 24;

export class PathTable {
  readonly data: PathData = { labels: [], parent: [], label: [], selfNs: [] };
  private readonly labelRows = new Map<string, number>();
  private readonly pathRows = new Map<number, number>();

  labelRow(label: PathLabel, key = keyOf(label)): number {
    const { name, module, kind } = label;
    return getOrCreate(this.labelRows, key, () => this.data.labels.push({ name, module, kind }) - 1);
  }

  child(parent: number, label: number): number {
    return getOrCreate(this.pathRows, parent * MAX_LABELS + label, () => {
      this.data.label.push(label);
      this.data.selfNs.push(0);
      return this.data.parent.push(parent) - 1;
    });
  }

  addSelf(path: number, ns: Nanoseconds): void {
    (this.data.selfNs[path] as number) += ns;
  }

  /** Returns the row here of each of `other`'s paths. */
  addAll(other: PathData): Int32Array {
    const labels = other.labels.map((label) => this.labelRow(label));
    const paths = new Int32Array(other.parent.length);
    for (const [path, parent] of other.parent.entries()) {
      paths[path] = this.child(paths[parent] ?? NO_PATH, labels[other.label[path] as number] as number);
      this.addSelf(paths[path], other.selfNs[path] as number);
    }
    return paths;
  }
}

function addPaths(table: PathTable, profile: SelectedProfile): { paths: Int32Array; self: Float64Array } {
  const { self, total } = stackTimes(profile);
  const paths = new Int32Array(total.length);
  const levels = new Map<CodePlace, number[]>();
  for (let stack = 0; stack < total.length; stack++) {
    if (total[stack] === 0) continue;
    const place = placeOfStack(profile, stack);
    const labels = getOrCreate(levels, place, () =>
      levelsOf(place).map(({ label, key }) => table.labelRow(label, key)),
    );
    let path = paths[profile.stacks.parent.get(stack)] ?? NO_PATH;
    for (const label of profile.foldedStacks[stack] === stack ? labels : []) path = table.child(path, label);
    table.addSelf(path, self[stack] as number);
    paths[stack] = path;
  }
  return { paths, self };
}

export function addPathTimes(
  table: PathTable,
  pieces: Pieces,
  profile: SelectedProfile,
  { axis }: DetailPlan,
  clock: ProcessClock,
): void {
  if (profile.stated?.hasCallers === false) return;
  const { paths, self } = addPaths(table, profile);
  const { foldedStacks, span, isThreadSelected } = profile;
  const { samples } = profile.timeline;
  /** -1 for a sample that is not selected. */
  const stackOf = (row: number): number => {
    const time = samples.time.get(row);
    const isSelected = isThreadSelected[samples.thread.get(row)] && time >= span.start && time < span.end;
    return isSelected ? (foldedStacks[samples.stack.get(row)] as number) : -1;
  };

  const sampled = new Float64Array(self.length);
  for (let row = 0; row < samples.time.length; row++) {
    const stack = stackOf(row);
    if (stack >= 0) (sampled[stack] as number) += samples.cpuNs.get(row);
  }
  // By path: its last piece, to which a sample in the same bin is added.
  const lastPieces = new Int32Array(table.data.parent.length).fill(-1);
  for (let row = 0; row < samples.time.length; row++) {
    const stack = stackOf(row);
    if (stack < 0) continue;
    const ns = samples.cpuNs.get(row) * ((self[stack] as number) / (sampled[stack] as number));
    const bin = binOf(axis, clock.time(samples.time.get(row)));
    if (!(ns > 0)) continue;
    const path = paths[stack] as number;
    const last = lastPieces[path] as number;
    // A sample may stand for more time than its bin has.
    const blur = Math.max(1, ns / axis.binNs);
    if (last >= 0 && pieces.first(last) === bin && pieces.blur(last) === blur) pieces.increase(last, ns);
    else {
      lastPieces[path] = pieces.length;
      pieces.add(path, bin, bin, ns, blur);
    }
  }

  const totals = profile.totals.samples;
  for (let row = 0; row < totals.stack.length; row++) {
    const stack = foldedStacks[totals.stack.get(row)] as number;
    if (sampled[stack] !== 0 || totals.cpuNs.get(row) === 0) continue;
    const period = clock.span(totals.start.get(row), totals.end.get(row), span);
    pieces.add(
      paths[stack] as number,
      binOf(axis, period.start),
      lastBinOf(axis, period),
      totals.cpuNs.get(row),
    );
  }
}
