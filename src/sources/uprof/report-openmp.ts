/** The OpenMP tracing tables of uProf's report.csv. It has one set for each process. */
import { maxOf, sumOf } from '../../model/collections.js';
import type { FindingLocation } from '../../model/finding.js';
import type { Nanoseconds } from '../../model/units.js';
import { countIn, timeIn } from '../cpu/cells.js';
import { frameOf } from '../cpu/frames.js';
import type { ImportedProfile } from '../imported.js';
import type { Processes } from './common.js';
import { pidIn, type ReportTable, type ReportTables } from './report-tables.js';

interface Region {
  name: string;
  /** Of the mean thread. */
  idleNs: Nanoseconds;
  threads: number;
}

function regionsIn(table: ReportTable): Region[] {
  const imbalance = table.column(/^Imbalance Time(?! ?\(%)/i);
  const idle = imbalance < 0 ? table.column(/^Avg Idle Time/i) : imbalance;
  const threads = table.column(/^Thread Count$|^Threads$/i);
  return table.rowsWith(idle).map((cells) => ({
    name: cells[0] ?? '',
    idleNs: timeIn(cells[idle]) ?? 0,
    threads: countIn(cells[threads]) ?? 0,
  }));
}

/** Of `solve$omp$parallel_for:2@solver.cpp:394`. */
function locationOf({ name }: Region): FindingLocation {
  const [, file = null, line] = /@([^@]+):(\d+)$/.exec(name) ?? [];
  return { function: frameOf(name, '').name, file, line: countIn(line) };
}

export function addOpenMpTrace(report: ReportTables, processes: Processes, profile: ImportedProfile): void {
  const processOf = (title: string) => {
    const pid = pidIn(title);
    return processes.hasRanks && !processes.knows(pid) ? undefined : processes.withPid(pid);
  };
  let worst: Region | undefined;
  for (const table of report.tables.filter(({ title }) => /^OpenMP PARALLEL-REGION/i.test(title))) {
    const regions = regionsIn(table);
    const process = regions.length === 0 ? undefined : processOf(table.title);
    if (process === undefined) continue;
    process.times.openmpImbalanceNs = sumOf(regions, ({ idleNs }) => idleNs);
    process.threads = maxOf(regions, ({ threads }) => threads) || process.threads;
    for (const region of regions) if (region.idleNs > (worst?.idleNs ?? 0)) worst = region;
  }
  if (worst !== undefined) profile.stated.culprits.openmpImbalance = locationOf(worst);

  const overviews = report.sections.filter(({ title }) => /^OpenMP OVERVIEW/i.test(title));
  const isOneProcess = overviews.length === 1 && (profile.rankCount ?? 1) === 1;
  for (const { title, facts } of overviews) {
    const outside = [...facts].find(([name]) => name.startsWith('time outside parallel region'));
    const outsideNs = timeIn(outside?.[1]);
    const times = processOf(title)?.times;
    // Time in MPI is outside parallel regions too, so it must be known.
    if (times !== undefined && outsideNs !== null && (isOneProcess || times.mpiNs !== null))
      times.serialNs = Math.max(0, outsideNs - (times.mpiNs ?? 0));
  }
}
