/** The top of the text report: where the time went, and the findings. */
import { type Budget, partsOf } from '../model/budget.js';
import { type Note, STARVATION_NOTE } from '../model/note.js';
import { toSeconds } from '../model/units.js';
import { describeSeconds, describeShare } from '../model/wording.js';
import type { Report } from './schema.js';
import { type Style, wrap } from './terminal.js';

const SMALLEST_SHARE_SHOWN = 0.005;
const SPEED_UPS_SHOWN = { from: 1.05, to: 1000 };

export interface TimeShare {
  name: 'useful' | 'MPI wait' | 'other MPI' | 'idle threads' | 'GPU kernels' | 'copies';
  share: number;
}

/** Largest first, without the parts that round to no time. */
export function listBudget(budget: Budget): Report['budget'] {
  return partsOf(budget)
    .map(([kind, ns]) => ({ kind, seconds: toSeconds(Math.round(ns)) }))
    .filter(({ seconds }) => seconds > 0)
    .sort((a, b) => b.seconds - a.seconds);
}

function worthShowing(shares: TimeShare[]): TimeShare[] {
  return shares.filter(({ share }, at) => at === 0 || share >= SMALLEST_SHARE_SHOWN);
}

/** Of all threads' time. */
export function cpuShares({ efficiency: { parallel, mpi }, ranks }: Report): TimeShare[] {
  if (parallel === null || (mpi.total === null && ranks.every(({ threads }) => (threads ?? 1) <= 1)))
    return [];
  const inMpi = 1 - (mpi.total ?? 1);
  const mpiSeconds = ranks.reduce((sum, rank) => sum + (rank.mpiSeconds ?? 0), 0);
  const waitSeconds = ranks.reduce((sum, rank) => sum + (rank.waitSeconds ?? 0), 0);
  const waiting = mpiSeconds > 0 ? inMpi * Math.min(1, waitSeconds / mpiSeconds) : inMpi;
  return worthShowing([
    { name: 'useful', share: parallel },
    { name: 'MPI wait', share: waiting },
    { name: 'other MPI', share: inMpi - waiting },
    { name: 'idle threads', share: 1 - inMpi - parallel },
  ]);
}

/** Of the GPUs' time. */
export function gpuShares({ efficiency: { gpu } }: Report): TimeShare[] {
  if (gpu.total === null) return [];
  return worthShowing([
    { name: 'GPU kernels', share: gpu.total },
    { name: 'copies', share: (gpu.orchestration ?? 0) * (1 - (gpu.communication ?? 1)) },
  ]);
}

export function timeShares(report: Report): string {
  return [...cpuShares(report), ...gpuShares(report)]
    .map(({ name, share }) => `${name} ${describeShare(share)}`)
    .join('  ');
}

export function numberedFinding(
  heading: string,
  { evidence, fix }: Report['findings'][number],
  number: number,
  style: Style,
): string[] {
  const lead = `${number}. `;
  const details = [...evidence.split('\n'), ...`Change: ${fix}`.split('\n')];
  return [
    ...wrap(heading, style.width, lead).map(style.colours.bold),
    ...details.flatMap((line) => wrap(line, style.width, ' '.repeat(lead.length))),
  ];
}

/** Such as `costs 1.1 s; fixing it gives up to 2.0×`. Null where the rule has no model of its gain. */
export function describeEffect(finding: Report['findings'][number], { run, gpu }: Report): string | null {
  const { recoverableSeconds: seconds } = finding;
  if (seconds === null) return null;
  const speedUp = 1 / (1 - seconds / (run.judgedSeconds ?? Number.POSITIVE_INFINITY));
  const isShown = speedUp >= SPEED_UPS_SHOWN.from && speedUp < SPEED_UPS_SHOWN.to;
  const gain = isShown ? `; fixing it gives up to ${speedUp.toFixed(1)}×` : '';
  // Modelled copies took none of this run's time.
  const isModelled = finding.id === 'repeated-transfers' && gpu.transfers.every(({ modelled }) => modelled);
  const cost = describeSeconds(seconds);
  return isModelled ? `would cost ${cost} (modelled)` : `costs ${cost}${gain}`;
}

/** The note that stands with the findings, and not among the other notes. */
export function verdictNote({ run }: Report): Note | undefined {
  return run.notes.find(({ id }) => id === STARVATION_NOTE);
}

/** What stands in place of an empty list of findings. */
export function describeNoFindings(report: Report): string | null {
  const { run } = report;
  if (run.filter.ranks !== null || run.filter.threads !== null)
    return 'Findings compare all ranks and threads, so this view has none.';
  if (run.source !== 'ranklens')
    return "No findings from what this input holds. A recording by 'ranklens run' is checked for more causes.";
  if (run.judgedSeconds === null) return null;
  const scope = run.complete ? '' : ' in the part that was recorded';
  const note = verdictNote(report);
  if (note) return `${note.message} No other cause that ranklens looks for costs 10% of the time${scope}.`;
  return `No findings${scope}: no cause that ranklens looks for costs 10% of the time.`;
}

export function findingBlocks(report: Report, style: Style): string[][] {
  if (report.findings.length === 0) {
    const sentence = describeNoFindings(report);
    return sentence === null ? [] : [wrap(sentence, style.width)];
  }
  const blocks = report.findings.map((finding, index) => {
    const effect = describeEffect(finding, report);
    const heading = effect === null ? finding.title : `${finding.title}: ${effect}`;
    return numberedFinding(heading, finding, index + 1, style);
  });
  const note = verdictNote(report);
  return note ? [...blocks, wrap(note.message, style.width)] : blocks;
}
