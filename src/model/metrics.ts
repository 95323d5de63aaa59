/** What a sample can measure. As in pprof, a profile lists its metrics, and each sample has an amount of each. */
import { Column, type Table } from './table.js';

export interface MetricType {
  /** These two are pprof's `ValueType`. */
  name: string;
  unit: 'count' | 'nanoseconds' | 'bytes' | 'none';
}

/** The key is the name of the metric's column. Amounts are never negative, and add up over threads and ranks. */
export const METRICS = {
  count: { name: 'samples', unit: 'count' },
  cpuNs: { name: 'cpu', unit: 'nanoseconds' },
  /** Of a tool that gives only cycles or per cent. Only its shares mean anything. */
  weight: { name: 'weight', unit: 'none' },
} as const satisfies Record<string, MetricType>;

export type Metric = keyof typeof METRICS;

/** A weight's amounts mean nothing outside its own profile, so reports give only its shares, and exports omit it. */
export function hasUnit(metric: Metric): boolean {
  return METRICS[metric].unit !== 'none';
}

/** Reads as zero in every row and stores nothing, so an analysis of one metric can run on any profile. */
class AbsentColumn extends Column {
  override get(): number {
    return 0;
  }

  override push(): never {
    throw new TypeError('the table was made without this metric');
  }
}

const ABSENT = new AbsentColumn();

export function metricColumns(present: readonly Metric[]): Table<Metric> {
  const all = Object.keys(METRICS) as Metric[];
  const columns = all.map((metric) => [metric, present.includes(metric) ? new Column() : ABSENT]);
  return Object.fromEntries(columns) as Table<Metric>;
}
