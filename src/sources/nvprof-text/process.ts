/** What a log says of one profiled process, gathered until the log ends. */
import type { DeviceNumber } from '../../model/gpu.js';
import type { Nanoseconds } from '../../model/units.js';
import { ImportedProcess } from '../imported.js';
import { GpuTables } from '../text/gpu-tables.js';
import { GpuTrace } from '../text/gpu-trace.js';
import type { CpuProfile } from './cpu.js';

export interface SummaryRow {
  /** `GPU activities`, `API calls`, `OpenACC (excl)`, `Range`… Empty where nothing says. */
  type: string;
  /** The line where its run of rows began, whose percentages add up to 100. */
  group: number;
  percent: number;
  name: string;
  count: number;
  ns: Nanoseconds;
  longestNs: Nanoseconds;
  device: DeviceNumber | null;
}

export interface MetricRow {
  device: string;
  kernel: string;
  launches: number;
  name: string;
  /** The mean of the launches. Null for a rating, such as `Low (1)`. */
  mean: { value: number; unit: string } | null;
}

export class LoggedProcess {
  readonly imported = new ImportedProcess();
  readonly tables = new GpuTables();
  readonly trace = new GpuTrace(this.imported, this.tables);
  readonly summary: SummaryRow[] = [];
  readonly metrics: MetricRow[] = [];
  /** One for each thread, if they were printed apart. */
  readonly cpu: CpuProfile[] = [];
  /** Whether nvprof began to print its results. */
  hasResults = false;
  /** Whether it was started after another process had printed its own. */
  isLaterRun = false;
  saidNoKernels = false;

  get isEmpty(): boolean {
    return !this.hasTimes && !this.saidNoKernels && this.metrics.length === 0;
  }

  get hasTimes(): boolean {
    return this.summary.length > 0 || !this.tables.isEmpty || this.cpu.some(({ rows }) => rows.length > 0);
  }
}
