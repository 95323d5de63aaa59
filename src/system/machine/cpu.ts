import { getOrCreate } from '../../model/collections.js';
import type { Cache, Cpu, NumaNode } from '../../model/inventory.js';
import { parseNumberList } from '../../model/ranges.js';
import { readCpuQuota } from './cgroup.js';
import { type Host, listFolder, readField, readText, toNumber } from './host.js';

const CPUS = '/sys/devices/system/cpu';
const NODES = '/sys/devices/system/node';
const CACHE_SUFFIXES: Record<string, string> = { Data: 'd', Instruction: 'i' };

/** The flag of each, widest first. */
const VECTORS = [
  ['avx512f', 'AVX-512'],
  ['avx2', 'AVX2'],
  ['avx', 'AVX'],
  ['sse2', 'SSE2'],
  ['sve2', 'SVE2'],
  ['sve', 'SVE'],
  ['asimd', 'Neon'],
] as const;

/** The kernel's kB and K are 1,024 bytes. */
export function fromKilobytes(text: string | null): number | null {
  const kilobytes = toNumber(text);
  return kilobytes === null ? null : kilobytes * 1024;
}

export function readCpuFlags(host: Host): string[] {
  return readField(host, '/proc/cpuinfo', '(?:flags|Features)')?.split(' ') ?? [];
}

/** Cores of two kinds have caches of two sizes, which are listed apart. */
function readCaches(host: Host, cpus: readonly number[]): Cache[] {
  const sharers = new Map<string, { name: string; bytes: number; groups: Set<string | null> }>();
  for (const cpu of cpus) {
    for (const index of listFolder(host, `${CPUS}/cpu${cpu}/cache`, /^index\d+$/)) {
      const read = (file: string) => readText(host, `${CPUS}/cpu${cpu}/cache/${index}/${file}`);
      const name = `L${read('level')}${CACHE_SUFFIXES[read('type') ?? ''] ?? ''}`;
      const bytes = fromKilobytes(read('size'));
      if (bytes === null) continue;
      const cache = getOrCreate(sharers, `${name} ${bytes}`, () => ({
        name,
        bytes,
        groups: new Set<string>(),
      }));
      cache.groups.add(read('shared_cpu_list'));
    }
  }
  return [...sharers.values()]
    .map(({ name, bytes, groups }) => ({ name, bytes, instances: groups.size }))
    .sort((a, b) => a.name.localeCompare(b.name, 'en'));
}

function readNumaNodes(host: Host): NumaNode[] {
  return listFolder(host, NODES, /^node\d+$/).map((node) => ({
    id: Number(node.slice('node'.length)),
    cpus: parseNumberList(readText(host, `${NODES}/${node}/cpulist`)),
    memoryBytes: fromKilobytes(readField(host, `${NODES}/${node}/meminfo`, 'Node \\d+ MemTotal')),
  }));
}

/** The kernel's list may also name CPUs that could be plugged in. */
export function readAllowedCpus(host: Host): number[] {
  const online = new Set(parseNumberList(readText(host, `${CPUS}/online`)));
  const allowed = parseNumberList(readField(host, '/proc/self/status', 'Cpus_allowed_list'));
  return allowed.filter((cpu) => online.size === 0 || online.has(cpu));
}

export function readCpu(host: Host): Cpu {
  const cpus = parseNumberList(readText(host, `${CPUS}/online`));
  const distinct = (file: string) =>
    new Set(cpus.flatMap((cpu) => readText(host, `${CPUS}/cpu${cpu}/topology/${file}`) ?? [])).size || null;
  const flags = readCpuFlags(host);
  return {
    model: readField(host, '/proc/cpuinfo', '(?:model name|cpu)'),
    sockets: distinct('physical_package_id'),
    // Not core_id, which repeats from one socket, or die, to the next.
    cores: distinct('thread_siblings_list'),
    threads: cpus.length || null,
    allowedCpus: readAllowedCpus(host),
    quotaCpus: readCpuQuota(host),
    vectors: VECTORS.find(([flag]) => flags.includes(flag))?.[1] ?? null,
    caches: readCaches(host, cpus),
    numaNodes: readNumaNodes(host),
  };
}
