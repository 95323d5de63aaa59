import type { RunBudget } from '../analysis/budget.js';
import type { GpuSummary } from '../analysis/gpu/summary.js';
import type { ImportedCode } from '../analysis/imported/code.js';
import type { ImportedRankFacts } from '../analysis/imported/ranks.js';
import type { Deadlock } from '../analysis/standing/deadlock.js';
import type { Stall } from '../analysis/standing/stall.js';
import type { Summary } from '../analysis/summary.js';
import type { WaitSummary } from '../analysis/waits/summary.js';
import type { Finding } from '../model/finding.js';
import type { FindingKind } from '../model/finding-table.js';
import type { ImportedRun } from '../model/imported-run.js';
import type { Launcher } from '../model/launcher.js';
import type { Names } from '../model/names.js';
import type { Note } from '../model/note.js';
import type { Run } from '../model/process.js';
import type { Nanoseconds, Rank, Seconds } from '../model/units.js';

/** What the rules are given. */
export interface RunFacts {
  run: Run;
  summary: Summary;
  waits: WaitSummary;
  names: Names;
  budget: RunBudget;
  /** Null unless the job ended in a deadlock. The other facts are then of the time before it. */
  hang: { deadlock: Deadlock; stalls: ReadonlyMap<Rank, Stall> } | null;
  elapsedSeconds: Seconds;
}

/** What the GPU rules are given. Any source of GPU work can supply it. */
export interface GpuFacts {
  gpu: GpuSummary;
  elapsedNs: Nanoseconds | null;
  rankCount: number;
  /** False when the processes are known not to have run at the same time. */
  isOneJob: boolean;
  /** How the job was started, where that is known. `hasDeviceList` is whether CUDA_VISIBLE_DEVICES was set. */
  launch?: { launcher: Launcher; hasDeviceList: boolean };
}

/** What the rules for other profilers' files are given. */
export interface ImportFacts extends GpuFacts {
  run: ImportedRun;
  ranks: ImportedRankFacts[];
  code: ImportedCode;
}

/**
 * A loss that a rule found. Its `recoverableSeconds` are the job's (see job-gain.ts), and the arbiter takes them from
 * the parts of the budget that its row in the table of findings names.
 */
export type Claim = Finding &
  FindingKind & {
    /** How much of the findings that it causes it can account for, where that is not `recoverableSeconds`. */
    explainedSeconds?: Seconds;
  };

/** Finds at most a few causes. It claims any real loss; the arbiter decides which are large enough to show. */
export type Rule = (facts: RunFacts & GpuFacts) => Claim[];
export type GpuRule = (facts: GpuFacts) => Claim[];
export type ImportRule = (facts: ImportFacts) => Claim[];

/** Says what was fine, and what could not be measured. `findings` are those that are shown. */
export type Remark = (facts: RunFacts & GpuFacts, findings: readonly Finding[]) => Note[];
