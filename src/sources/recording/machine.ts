/** Reads the records of collector/machine. */
import {
  COUNTER_REFUSALS,
  type CountersRefusal,
  type CounterValues,
  type CpuPlace,
  type ThreadUsage,
  type Topology,
} from '../../model/machine.js';
import type { Fields } from './fields.js';
import { Damage, LIMITS } from './format.js';

/** Thousands of ranks describe the same few kinds of node, and summaries keep what they are given. */
const MAX_SHARED_VALUES = 1024;

function sharing<Value>(): (key: string, create: () => Value) => Value {
  const values = new Map<string, Value>();
  return (key, create) => {
    const value = values.get(key) ?? create();
    if (values.size < MAX_SHARED_VALUES) values.set(key, value);
    return value;
  };
}

const sharedMask = sharing<number[]>();
const sharedTopology = sharing<Topology | null>();

/** The result must not be changed. */
export function readCpuMask(fields: Fields): number[] {
  const mask = fields.bytes(LIMITS.cpuMaskBytes);
  return sharedMask(mask.join(), () => {
    const cpus: number[] = [];
    for (let cpu = 0; cpu < mask.length * 8; cpu++)
      if ((mask[cpu >> 3] ?? 0) & (1 << (cpu & 7))) cpus.push(cpu);
    return cpus;
  });
}

/** Null when sysfs could not be read. */
export function readTopology(fields: Fields): Topology | null {
  return sharedTopology(fields.restAsKey(), () => decodeTopology(fields));
}

function decodeTopology(fields: Fields): Topology | null {
  const readGroup = (): number | null => {
    const stored = fields.number();
    return stored === 0 ? null : stored - 1;
  };
  const cpus: [number, CpuPlace][] = [];
  while (fields.hasMore) {
    if (cpus.length === LIMITS.cpuMaskBytes * 8) throw new Damage('it lists too many CPUs');
    const cpu = fields.number();
    cpus.push([cpu, { core: readGroup() ?? cpu, package: readGroup(), numaNode: readGroup() }]);
  }
  return cpus.length === 0 ? null : new Map(cpus);
}

export function readCountersRefusal(fields: Fields): CountersRefusal {
  return { reason: COUNTER_REFUSALS[fields.number() - 1] ?? 'absent', paranoid: fields.signed() };
}

export function readCounters(fields: Fields): CounterValues {
  const readScaled = (): number | null => {
    const [count, enabledNs, countedNs] = [fields.number(), fields.number(), fields.number()];
    return countedNs === 0 ? null : Math.round(count * (enabledNs / countedNs));
  };
  return { cycles: readScaled(), instructions: readScaled(), cacheMisses: readScaled() };
}

/**
 * The trailing fields of a thread's state. The kernel's user and system times are coarse, so they only give the
 * proportion in which the exact CPU time is split.
 */
export function readUsage(fields: Fields, cpuNs: number): { usage?: ThreadUsage } {
  if (!fields.hasMore || fields.number() === 0) return {};
  const [user, system] = [fields.number(), fields.number()];
  const systemNs = Math.round((cpuNs * system) / (user + system || 1));
  return {
    usage: { userNs: cpuNs - systemNs, systemNs, minorFaults: fields.number(), majorFaults: fields.number() },
  };
}
