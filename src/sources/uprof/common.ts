/** What the readers of uProf's report and databases share. */
import { getOrCreate, maxOf } from '../../model/collections.js';
import type { ImportedProcess, ImportedProfile } from '../imported.js';
import { asText, type Database } from '../sqlite.js';

/** A thread with less than this share of the busiest one's samples is some runtime's helper. */
const HELPER_SHARE = 0.01;

export function workingThreads(samplesByThread: readonly number[]): number | null {
  const most = maxOf(samplesByThread, Number);
  return most > 0 ? samplesByThread.filter((samples) => samples >= HELPER_SHARE * most).length : null;
}

export function noteCountsOnly(event: string, profile: ImportedProfile): void {
  profile.note(
    'no-function-times',
    `Functions are ranked by ${event}, as the input has no seconds for them. uProf's --config tbp measures those.`,
  );
}

/** The parts of a result know a process by its id, and only some know its rank. */
export class Processes {
  private readonly byPid = new Map<number | null, ImportedProcess>();
  private readonly byRank = new Map<number, ImportedProcess>();

  constructor(private readonly profile: ImportedProfile) {}

  withPid(pid: number | null): ImportedProcess {
    return getOrCreate(this.byPid, pid, () => this.profile.addProcess({ pid }));
  }

  /** Ranks on different nodes may have the same id. Asked before `withPid`, as ranks are surer. */
  withRank(rank: number, pid: number | null): ImportedProcess {
    const process = getOrCreate(this.byRank, rank, () => this.profile.addProcess({ rank, pid }));
    if (!this.byPid.has(pid)) this.byPid.set(pid, process);
    return process;
  }

  knows(pid: number | null): boolean {
    return this.byPid.has(pid);
  }

  get hasRanks(): boolean {
    return this.byRank.size > 0;
  }
}

/** `Open MPI v5.0.8` of `Open MPI v5.0.8, package: …`. */
export function shortLibraryName(version: string | undefined): string | null {
  return version?.split(/[,;\t\n]/, 1)[0]?.trim() || null;
}

/** Each database has its own names for the table's two columns. */
export function sessionInfo(database: Database, key: string, value: string): Map<string | null, string> {
  const rows = database.scan('SessionInfo', { key: asText(`$${key}`), value: asText(`$${value}`) });
  return new Map(Array.from(rows, (row) => [row.key, row.value ?? '']));
}
