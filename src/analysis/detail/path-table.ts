/** A call tree as columns, in which a parent comes before its children. */
import { getOrCreate } from '../../model/collections.js';
import { NO_PATH, type PathLabel } from '../../model/detail.js';
import type { Nanoseconds } from '../../model/units.js';
import { keyOf } from '../call-tree.js';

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
