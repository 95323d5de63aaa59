import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import type { Report } from '../../src/output/schema.js';
import { RecordKind } from '../../src/sources/recording/format.js';
import { copyOfFixture } from '../report/fixture.js';
import { build, record } from '../support/programs.js';
import { jsonReport, ranklens, tempDir } from '../support/ranklens.js';
import { rewriteFacts } from '../support/rewrite.js';

/** Two packages of two NUMA nodes, with 128 cores whose second hyperthreads are CPUs 128 to 255. */
function drawSysfs(): string {
  const folder = tempDir('sysfs');
  const write = (path: string, text: string): void => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), `${text}\n`);
  };
  const group = (first: number, cores: number) =>
    `${first}-${first + cores - 1},${first + 128}-${first + cores + 127}`;
  write('cpu/online', '0-255');
  write('node/online', '0-3');
  for (let node = 0; node < 4; node++) write(`node/node${node}/cpulist`, group(32 * node, 32));
  for (let cpu = 0; cpu < 256; cpu++) {
    const core = cpu % 128;
    write(`cpu/cpu${cpu}/topology/thread_siblings_list`, `${core},${core + 128}`);
    write(`cpu/cpu${cpu}/topology/core_siblings_list`, group(core - (core % 64), 64));
  }
  return folder;
}

let blocker: string;
beforeAll(async () => {
  blocker = await build(join(import.meta.dirname, 'programs/blocker.c'));
});

describe('a collector built for a drawn machine, with software events for counters', () => {
  let placement: Report['placement'];
  beforeAll(async () => {
    const RANKLENS_CFLAGS = `-O0 -g0 -fno-lto -DCOUNT_SOFTWARE_EVENTS -DSYSTEM_FOLDER="${drawSysfs()}"`;
    ({ placement } = await jsonReport<Report>(await record([blocker, 'join'], { env: { RANKLENS_CFLAGS } })));
  }, 120_000);

  it('reads its topology', () => {
    expect(placement.nodes).toMatchObject([{ cpus: 256, cores: 128, packages: 2, numaNodes: 4 }]);
  });

  it('counts a thread that starts later and ends sooner than the process', ({ skip }) => {
    skip(/forbids|paranoid/.test(placement.counters.unavailable ?? ''));
    // Both stand-ins count the nanoseconds that a thread ran, and this one ran for 0.6 s.
    expect(placement.counters.ranks[0]?.cycles).toBeGreaterThan(0.4e9);
    expect(placement.counters.ranks[0]?.cycles).toBeLessThan(0.9e9);
    expect(placement.counters.ranks[0]?.instructionsPerCycle).toBeCloseTo(1, 1);
  });
});

it('gives the CPUs that a thread may use and did use, and says why there are no counters', async () => {
  const folder = await record(['taskset', '-c', '0', blocker, 'nap'], { env: { RANKLENS_COUNTERS: '0' } });
  const { placement } = await jsonReport<Report>(folder);
  expect(placement.launcher).toBe('none');
  expect(placement.threads[0]).toMatchObject({ allowedCpus: [0], usedCpus: [0], shares: 'nothing' });
  expect((await ranklens(['report', folder, '--view', 'counters'])).stdout).toContain(
    'No hardware counters: RANKLENS_COUNTERS=0',
  );
});

it('gives null for what a recording lacks, as when /sys is hidden', async () => {
  const { folder, files } = copyOfFixture();
  const isOfMachine = (kind: number) => kind > RecordKind.communicator;
  for (const file of files) rewriteFacts(file, (kind, content) => (isOfMachine(kind) ? null : content));
  const { placement } = await jsonReport<Report>(folder);
  expect(placement.nodes[0]).toMatchObject({ cpus: null, cores: null, usableCpus: null });
  expect(placement.threads[0]).toMatchObject({ shares: null, numaNodes: null });
  expect(placement.threads[0]?.runningSeconds).toBeGreaterThan(0);
  expect(placement.counters).toEqual({ unavailable: 'the recording has none', ranks: [] });
});
