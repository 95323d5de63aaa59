import { dirname, join } from 'node:path';
import { type Host, readNumber, readText } from './host.js';

const MOUNT = '/sys/fs/cgroup';

/** This process's control group and those above it, all of whose limits hold. Version 2 names no controller. */
function groupsOf(host: Host, controller: string): string[] {
  return (readText(host, '/proc/self/cgroup') ?? '').split('\n').flatMap((line) => {
    const [, controllers, path] = /^\d+:([^:]*):(\/.*)$/.exec(line) ?? [];
    if (path === undefined || !controllers?.split(',').includes(controller)) return [];
    const folders = [join(MOUNT, controllers)];
    for (let group = path; group !== '/'; group = dirname(group))
      folders.push(join(MOUNT, controllers, group));
    return folders;
  });
}

/** `max`, -1 and missing files are no limit. */
function least(limits: (number | null)[]): number | null {
  const set = limits.filter((limit): limit is number => limit !== null && limit > 0);
  return set.length > 0 ? Math.min(...set) : null;
}

export function readMemoryLimit(host: Host): number | null {
  const files = [
    ...groupsOf(host, '').map((group) => join(group, 'memory.max')),
    ...groupsOf(host, 'memory').map((group) => join(group, 'memory.limit_in_bytes')),
  ];
  return least(files.map((file) => readNumber(host, file)));
}

/** In CPUs. */
export function readCpuQuota(host: Host): number | null {
  const pairs = [
    ...groupsOf(host, '').map((group) => readText(host, join(group, 'cpu.max'))?.split(' ') ?? []),
    ...groupsOf(host, 'cpu').map((group) =>
      ['quota', 'period'].map((part) => readText(host, join(group, `cpu.cfs_${part}_us`))),
    ),
  ];
  return least(pairs.map(([quota, period]) => Number(quota) / Number(period)));
}
