import { mkdirSync, readFileSync, rmdirSync, statSync, writeFileSync } from 'node:fs';
import { totalmem } from 'node:os';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { withParts } from '../collector/support.js';
import { needs } from '../support/needs.js';
import { build } from '../support/programs.js';
import { mustRun, RANKLENS, tempDir } from '../support/ranklens.js';
import { expectNear, MB, RecordedHeap, recordHeap, source } from './support.js';

const MIB = 2 ** 20;

/** Inside this process's own cgroup, so whatever limits the tests still does. Null where that is not allowed. */
function makeCgroup(bytes: number): string | null {
  const lines = readFileSync('/proc/self/cgroup', 'utf8');
  const old = /^\d+:memory:(.*)$/m.exec(lines);
  const own = old
    ? join('/sys/fs/cgroup/memory', old[1])
    : join('/sys/fs/cgroup', /^0::(.*)$/m.exec(lines)?.[1] ?? '');
  const folder = join(own, `ranklens-test-${process.pid}`);
  try {
    mkdirSync(folder);
  } catch {
    return null;
  }
  try {
    writeFileSync(join(folder, old ? 'memory.limit_in_bytes' : 'memory.max'), String(bytes), { flag: 'r+' });
    // With swap to go to, nothing would be killed.
    writeFileSync(join(folder, old ? 'memory.swappiness' : 'memory.swap.max'), '0', { flag: 'r+' });
    return folder;
  } catch {
    rmdirSync(folder);
    return null;
  }
}

describe.skipIf(!needs('gcc', 'nm'))('A process that runs out of memory', () => {
  let program: string;
  beforeAll(async () => {
    program = await build(source('sites.c'));
  });

  it('is recorded up to the moment that a real limit kills it', async ({ skip }) => {
    const limitBytes = 400 * MIB;
    const cgroup = makeCgroup(limitBytes);
    if (cgroup === null) {
      process.stderr.write('SKIPPED: one test needs to make a cgroup with a memory limit\n');
      return skip();
    }
    const [killed, witness] = [tempDir('killed'), tempDir('witness')];
    const sharedBy = `cgroup ${statSync(cgroup).ino}`;
    // The witness reads the count of kills before it starts the victim, and outlives it.
    const job = 'sleep 0.5; "$0" record -o "$1" -- "$2" leaks_until_killed; echo $?';
    try {
      const { stdout } = await mustRun([
        ...['sh', '-c', 'echo $$ >"$0/cgroup.procs" && exec "$@"', cgroup],
        ...[
          RANKLENS,
          'record',
          '-o',
          witness,
          '--',
          'env',
          'RANKLENS_ANY_PROGRAM=1',
          'sh',
          '-c',
          job,
          RANKLENS,
          killed,
          program,
        ],
      ]);
      expect(stdout).toBe('137\n');
    } finally {
      rmdirSync(cgroup);
    }

    const recorded = new RecordedHeap(killed, program);
    const { info, memory } = recorded.profile;
    expect(info.ending).toBeNull();
    expect(memory.limits[0]).toMatchObject({ source: 'cgroup', bytes: limitBytes, sharedBy, oomKills: 0 });
    // Within 5% on a quiet machine. On a loaded one the collector's thread may have to wait for a CPU.
    for (const bytes of [memory.peak.bytes, memory.limits[0].usedBytes, recorded.live('leak', 'lastBytes')]) {
      expect(bytes).toBeGreaterThan(0.6 * limitBytes);
      expect(bytes).toBeLessThanOrEqual(limitBytes + 10 * MB);
    }
    expect(new RecordedHeap(witness, program, 'sh').profile.memory.limits[0]).toMatchObject({
      sharedBy,
      oomKills: 1,
    });
  });

  it('keeps what it held, and how that grew, through SIGKILL', async () => {
    const recorded = await recordHeap([program, 'leaks_and_is_killed'], { status: 137 });
    expectNear(recorded.live('leak', 'lastBytes'), 300 * MB);
    expectNear(recorded.profile.memory.peak.bytes, 300 * MB);
    const { live } = recorded.heap;
    const [site] = recorded.sitesOf('leak');
    const growth = [...live.bytes.toArray()].filter((_, row) => live.site.get(row) === site);
    expect(growth).toEqual([...growth].sort((a, b) => a - b));
    expect(growth.at(-1)).toBe(recorded.live('leak', 'lastBytes'));
  });

  it('names the allocation that ulimit refused, and every limit that applied', async () => {
    const recorded = await recordHeap([program, 'leaks_until_refused'], {
      around: ['sh', '-c', 'ulimit -v 512000 && ulimit -d 600000 && exec "$@"', 'sh'],
      env: { SLURM_MEM_PER_NODE: undefined, SLURM_MEM_PER_CPU: '100', SLURM_CPUS_ON_NODE: '3' },
    });
    const { failure } = recorded.heap;
    expect([failure.bytes, recorded.namesIn(failure.stack)[0]]).toEqual([50 * MB, 'untouched']);
    const limits = recorded.profile.memory.limits.filter(({ source }) => source !== 'cgroup');
    expect(limits).toMatchObject([
      { source: 'slurm', bytes: 300 * MIB, sharedBy: 'slurm', usedBytes: null },
      { source: 'address-space', bytes: 512000 * 1024, sharedBy: null },
      { source: 'data-size', bytes: 600000 * 1024, sharedBy: null },
      { source: 'node', bytes: totalmem(), sharedBy: 'node', oomKills: null },
    ]);
    expect(limits[1].bytes - limits[1].usedBytes).toBeLessThan(51 * MB);
  });

  it('names a refused allocation that is too small to be sampled', async () => {
    const recorded = await recordHeap([program, 'leaks_little_until_refused'], {
      around: ['sh', '-c', 'ulimit -d 200000 && exec "$@"', 'sh'],
    });
    const { failure } = recorded.heap;
    expect([failure.bytes, recorded.namesIn(failure.stack)[0]]).toEqual([1000, 'untouched']);
  });
});

describe.skipIf(!needs('gcc'))('Cgroups', () => {
  let program: string;
  beforeAll(async () => {
    program = await build(source('cgroups.c'), withParts('memory/cgroup.c', 'core/memory.c'));
  });

  /** Each line has a folder's limit, its use and its kills, with -1 for unknown. */
  async function read(files: Record<string, string>): Promise<string[]> {
    const cwd = tempDir('cgroups');
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), text);
    }
    return (await mustRun([program, 'cgroup', 'mountinfo'], { cwd })).stdout.split('\n').slice(0, -1);
  }

  it('of version 2 are read up to the root, without the file cache', async () => {
    expect(
      await read({
        cgroup: '0::/job_7/task_0\n',
        mountinfo:
          '22 1 0:20 / /proc rw - proc proc rw\n30 22 0:26 / my\\040root rw shared:4 - cgroup2 cgroup2 rw\n',
        'my root/job_7/task_0/memory.max': 'max\n',
        'my root/job_7/memory.max': '9000\n',
        'my root/job_7/memory.current': '8000\n',
        'my root/job_7/memory.stat': 'anon 5000\nfile 3000\ninactive_file 2000\nactive_file 500\n',
        'my root/job_7/memory.events': 'low 0\noom 3\noom_kill 2\noom_group_kill 0\n',
      }),
    ).toEqual(['my root/job_7/task_0: -1 -1 -1', 'my root/job_7: 9000 5500 2', 'my root: -1 -1 -1']);
  });

  it("of version 1 are found in a container, which hides its ancestors' folders", async () => {
    expect(
      await read({
        cgroup: '0::/other\n5:cpu,cpuacct:/cpu\n4:memory:/docker/abc\n',
        mountinfo: [
          '30 22 0:26 / unified rw - cgroup2 cgroup2 rw',
          '31 22 0:27 /docker/abc cpu rw - cgroup cgroup rw,cpu,cpuacct',
          '32 22 0:28 /docker/ab wrong rw - cgroup cgroup rw,memory',
          '33 22 0:28 /docker/abc memory rw - cgroup cgroup rw,memory',
        ].join('\n'),
        'memory/memory.usage_in_bytes': '700\n',
        'memory/memory.stat': 'inactive_file 1\nhierarchical_memory_limit 1000\ntotal_inactive_file 100\n',
        'memory/memory.oom_control': 'oom_kill_disable 0\nunder_oom 0\noom_kill 1\n',
      }),
    ).toEqual(['memory: 1000 600 1']);
  });

  it.each([
    ['is absent', {}],
    ['is not mounted', { cgroup: '0::/job\n', mountinfo: '' }],
    [
      'is outside the namespace',
      { cgroup: '0::/../job\n', mountinfo: '1 2 0:1 / root rw - cgroup2 none rw\n' },
    ],
    ['is garbled', { cgroup: ':\n0::/job', mountinfo: ' - cgroup2 \n - cgroup2 x\n' }],
  ])('give no limit when the controller %s', async (_, files) => {
    expect(await read(files)).toEqual([]);
  });
});
