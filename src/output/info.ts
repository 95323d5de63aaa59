/** `info`'s answer, for a terminal and as JSON. */
import { describeMpi } from '../model/binary.js';
import { groupBy } from '../model/collections.js';
import {
  type Cpu,
  describeLimit,
  type Gpus,
  type Inventory,
  type Mpi,
  ULIMIT_FLAGS,
} from '../model/inventory.js';
import { describeCapacity, plural } from '../model/wording.js';
import { printableJson, type Style, wrap } from './terminal.js';
import { asList } from './views/table.js';

const SCHEMA_VERSION = 1;
const LABEL_WIDTH = 19;

/** What is not known is left out. */
type Part = string | null | undefined | false;
type Row = [label: string, ...parts: Part[]];

function known<Value>(value: Value | null, describe: (value: Value) => string): Part {
  return value === null ? null : describe(value);
}

function systemRows({ system }: Inventory): Row[] {
  return [
    ['Host', system.host],
    ['System', system.os, system.architecture, known(system.glibc, (version) => `glibc ${version}`)],
    ['Kernel', system.kernel],
    ['Hypervisor', system.hypervisor ?? 'none seen'],
    ['Container', system.container],
  ];
}

function cpuRows(cpu: Cpu): Row[] {
  const perCore = cpu.threads && cpu.cores ? cpu.threads / cpu.cores : null;
  const share = Number.isInteger(perCore) ? ` (${perCore} a core)` : '';
  return [
    ['Model', cpu.model, cpu.vectors],
    [
      'Layout',
      known(cpu.sockets, (count) => plural(count, 'socket')),
      known(cpu.cores, (count) => plural(count, 'core')),
      known(cpu.threads, (count) => plural(count, 'hardware thread') + share),
    ],
    [
      'Allowed here',
      cpu.allowedCpus.length > 0 && `${plural(cpu.allowedCpus.length, 'CPU')}: ${asList(cpu.allowedCpus)}`,
      known(cpu.quotaCpus, (cpus) => `with a quota of ${plural(cpus, 'CPU')}`),
    ],
    [
      'Caches',
      ...cpu.caches.map((cache) => `${cache.name} ${cache.instances} × ${describeCapacity(cache.bytes)}`),
    ],
    ...cpu.numaNodes.map(
      ({ id, cpus, memoryBytes }): Row => [
        `NUMA node ${id}`,
        cpus.length === 0 ? 'no CPUs' : `CPUs ${asList(cpus)}`,
        known(memoryBytes, describeCapacity),
      ],
    ),
  ];
}

function memoryRows({ memory }: Inventory): Row[] {
  const { totalBytes, availableBytes, limitBytes, shared } = memory;
  return [
    [
      'Total',
      known(totalBytes, describeCapacity),
      known(availableBytes, (bytes) => `${describeCapacity(bytes)} available`),
    ],
    ['Allowed here', known(limitBytes, describeCapacity)],
    ['/dev/shm', shared && `${describeCapacity(shared.bytes)}, ${describeCapacity(shared.freeBytes)} free`],
  ];
}

function gpuRows({ devices, driver, driverCuda, toolkit, cupti, smiError, visibleDevices }: Gpus): Row[] {
  const kinds = [...groupBy(devices, ({ index: _, ...kind }) => JSON.stringify(kind)).values()];
  return [
    ['Devices', devices.length === 0 && 'none'],
    ...kinds.map((alike): Row => {
      const { name, memoryBytes = null, capability = null, computeMode } = alike[0] ?? {};
      return [
        `GPU ${asList(alike.map(({ index }) => index))}`,
        name,
        known(memoryBytes, describeCapacity),
        known(capability, (version) => `compute capability ${version}`),
        computeMode !== 'Default' && computeMode,
      ];
    }),
    ['Visible', known(visibleDevices, (list) => `CUDA_VISIBLE_DEVICES=${list}`)],
    ['Driver', driver.version, known(driverCuda, (version) => `for CUDA up to ${version}`)],
    ...driver.libraries.map(
      ({ name, path, version, isStub }): Row => [name, path, isStub ? 'a stub' : version],
    ),
    ['nvidia-smi', known(smiError, (error) => `failed: ${error}`)],
    ['Toolkit', toolkit && `CUDA ${toolkit.version}, ${toolkit.path}`],
    ['CUPTI', cupti],
  ];
}

function mpiRows({ launcher, compiler, slurm, rdmaDevices }: Mpi): Row[] {
  const library = compiler?.library;
  return [
    ['Launcher', launcher ? describeMpi(launcher) : 'no mpirun or mpiexec on PATH', launcher?.path],
    ['Compiler', compiler ? compiler.path : 'no mpicc on PATH'],
    ['Its library', library && describeMpi(library), library?.path],
    [
      'Slurm',
      slurm?.path,
      slurm?.plugins.length ? `--mpi=${slurm.plugins.join('|')}` : null,
      slurm?.defaultPlugin && `by default ${slurm.defaultPlugin}`,
    ],
    ['RDMA adapters', ...rdmaDevices],
  ];
}

function compilerRows({ compilers }: Inventory): Row[] {
  if (compilers.length === 0) return [['On PATH', 'none']];
  return compilers.map(({ name, version, path }) => [name, version ?? 'gave no version', path]);
}

function limitRows({ limits }: Inventory): Row[] {
  return limits.map(({ name, soft, hard }) => [
    `${name.replace('-', ' ')} (${ULIMIT_FLAGS[name]})`,
    known(soft, (value) => describeLimit(name, value)),
    soft !== hard && `hard limit ${describeLimit(name, hard)}`,
  ]);
}

export function renderInfoText(inventory: Inventory, { colours, width }: Style): string {
  const sections: [string, Row[]][] = [
    ['Machine', systemRows(inventory)],
    ['CPU', cpuRows(inventory.cpu)],
    ['Memory', memoryRows(inventory)],
    ['GPU', gpuRows(inventory.gpu)],
    ['MPI', mpiRows(inventory.mpi)],
    ['Compilers', compilerRows(inventory)],
    ['Limits', limitRows(inventory)],
    [
      'What ranklens can measure here',
      inventory.abilities.map(({ name, available, detail }) => [
        name,
        `${available ? 'yes' : 'no'}: ${detail}`,
      ]),
    ],
  ];
  const blocks = sections.map(([title, rows]) => {
    const lines = rows.flatMap(([label, ...parts]) => {
      const text = parts.filter(Boolean).join(', ');
      return text === '' ? [] : wrap(text, width, `  ${label.padEnd(LABEL_WIDTH)} `);
    });
    return [colours.bold(title), ...(lines.length > 0 ? lines : ['  not shown by this system'])].join('\n');
  });
  return `${blocks.join('\n\n')}\n`;
}

export function renderInfoJson(inventory: Inventory): string {
  return printableJson({ schemaVersion: SCHEMA_VERSION, ...inventory });
}
