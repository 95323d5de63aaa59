/** Usage: gpu-verify.ts FOLDER. Checks what gpu-check.sh recorded against what the examples say they did. */
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { EVERYTHING } from '../src/analysis/selection.js';
import { sumOf } from '../src/model/collections.js';
import type { Report } from '../src/output/schema.js';
import { addWanted, nothingWanted } from '../src/pipeline/name-table.js';
import { NameResolver } from '../src/pipeline/names.js';
import { openReport } from '../src/pipeline/open.js';
import { findRecordingFiles } from '../src/sources/recording/find-files.js';
import { scanHeader } from '../src/sources/recording/process-file.js';

type Ledger = Record<'kernels' | 'HtoD' | 'DtoH', number>;

/** The finding that each recording must have. The twin must lack its sibling's. */
const FINDINGS: Record<string, string | null> = {
  copies: 'repeated-transfers',
  'copies-fixed': null,
  'serial-kernel': 'serial-kernel',
  'tiny-kernels': 'launch-bound',
  managed: 'unified-memory-thrashing',
  shared: 'ranks-share-gpu',
  killed: null,
};

const [results] = process.argv.slice(2);
if (results === undefined || !existsSync(join(results, 'recordings.tar.gz'))) {
  console.error('Usage: gpu-verify.ts FOLDER, where FOLDER has the recordings.tar.gz of gpu-check.sh.');
  process.exit(2);
}
execFileSync('tar', ['-xzf', join(results, 'recordings.tar.gz'), '-C', results]);
const machine = readFileSync(join(results, 'machine.txt'), 'utf8');

/** The programs were built elsewhere, so their names are saved from the copies that came along. */
async function saveNames(folder: string, programs: string): Promise<void> {
  const wanted = nothingWanted();
  for (const { frames } of findRecordingFiles([folder]).map(scanHeader))
    addWanted(
      wanted,
      frames.flatMap((frame) => {
        if (frame.kind !== 'code') return [];
        const path = join(programs, basename(frame.module.path));
        return existsSync(path) ? [{ ...frame, module: { ...frame.module, path } }] : [];
      }),
      [],
    );
  await new NameResolver(wanted).load([folder]);
}

function ledgersIn(folder: string): Ledger[] {
  return readdirSync(folder)
    .filter((file) => file.startsWith('ledger.'))
    .flatMap((file) => readFileSync(join(folder, file), 'utf8').trim().split('\n').at(-1) || [])
    .map((line) => JSON.parse(line));
}

function* checks(
  name: string,
  { gpu, findings, ranks, run }: Report,
  ledgers: Ledger[],
): Generator<[string, boolean]> {
  const kernels = sumOf(gpu.kernels, ({ count }) => count);
  const launched = sumOf(ledgers, (ledger) => ledger.kernels);
  yield [`${kernels} of ${launched} kernels`, name === 'killed' ? kernels >= launched : kernels === launched];
  for (const direction of ['HtoD', 'DtoH'] as const) {
    const bytes = gpu.transfers.find((row) => row.direction === direction)?.bytes ?? 0;
    const copied = sumOf(ledgers, (ledger) => ledger[direction]);
    yield [`${bytes} of ${copied} bytes ${direction}`, bytes === copied];
  }
  const uuids = ranks.map(({ gpus }) => gpus.join());
  yield [
    `${uuids.join(' and ')} in nvidia-smi`,
    uuids.every((uuid) => uuid.length > 4 && machine.includes(uuid.slice(4))),
  ];
  yield [
    'kernels have their lines',
    kernels > 0 && gpu.kernels.every(({ location }) => location.file?.endsWith('.cu')),
  ];
  const busySeconds = gpu.devices.map(
    (row) => (row.kernelSeconds ?? 0) + (row.copySeconds ?? 0) + (row.idleSeconds ?? 0),
  );
  yield [
    "the GPU's time is within the run's",
    busySeconds.length > 0 &&
      busySeconds.every((seconds) => seconds > 0 && seconds <= (run.elapsedSeconds ?? 0)),
  ];
  if (name.startsWith('copies')) yield ['the NVTX range', gpu.ranges.some((range) => range.name === 'solve')];
  const ids = findings.map(({ id }) => id);
  const wanted = FINDINGS[name];
  yield [
    `findings: ${ids.join(', ') || 'none'}`,
    wanted ? ids.includes(wanted) : !ids.includes('repeated-transfers'),
  ];
}

for (const name of Object.keys(FINDINGS)) {
  const folder = join(results, 'recordings', name);
  if (!existsSync(folder) || ledgersIn(folder).length === 0) {
    console.log(`FAIL  ${name}: it did not run; see failures.txt`);
    process.exitCode = 1;
    continue;
  }
  await saveNames(folder, results);
  const report = await openReport(
    { paths: [folder], run: null, selection: EVERYTHING, onProgress() {} },
    null,
  );
  for (const [what, holds] of checks(name, report, ledgersIn(folder))) {
    console.log(`${holds ? 'ok  ' : 'FAIL'}  ${name}: ${what}`);
    if (!holds) process.exitCode = 1;
  }
  for (const { id, message } of report.run.notes)
    if (id.startsWith('gpu-')) console.log(`note  ${name}: ${message}`);
}
