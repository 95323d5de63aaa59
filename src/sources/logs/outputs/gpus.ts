/** nvidia-smi (table, -L, -q, CSV and XML), pgaccelinfo, deviceQuery, and the driver's versions. */
import type { Fact } from '../../../model/evidence.js';
import { type Follower, type LinePattern, numberOrNull } from '../line-pattern.js';

function capabilityOf(text: string | undefined): number | null {
  return /^\d+\.\d$/.test(text ?? '') ? Math.round(Number(text) * 10) : null;
}

/** The rows of `--query-gpu` or `--query-compute-apps`, under their heading. */
export function queryRows(heading: string): Follower {
  const names = heading.split(/,\s*/).map((name) => name.replace(/ \[.*/, ''));
  let count = 0;
  return (row) => {
    // A process's name may come with its arguments.
    const cells = row.text
      .split(/,\s*/)
      .map((cell, at) =>
        names.includes('pid') && /name$/.test(names[at] ?? '') ? cell.replace(/\s.*/, '') : cell,
      );
    if (cells.length !== names.length) return false;
    const line = row.showing({ quote: cells.join(', ') });
    const cell = (...wanted: string[]): string | undefined =>
      cells[names.findIndex((name) => wanted.includes(name))];
    const [pid, gpu, version] = [
      numberOrNull(cell('pid')),
      cell('gpu_uuid', 'gpu_bus_id', 'gpu_serial'),
      cell('driver_version'),
    ];
    if (pid !== null) {
      if (gpu !== undefined) line.add('gpuProcess', { gpu, pid, name: cell('process_name', 'name') ?? '' });
      return true;
    }
    if (version !== undefined) line.add('driver', { part: 'module', version });
    const mode = cell('compute_mode');
    line.addInPlace('gpu', {
      index: numberOrNull(cell('index')) ?? count++,
      name: cell('name', 'gpu_name') ?? null,
      capability: capabilityOf(cell('compute_cap')),
      isExclusive: mode === undefined ? null : /exclusive/i.test(mode),
      usedMegabytes: numberOrNull(cell('memory.used')?.replace(' MiB', '')) ?? undefined,
    });
    return true;
  };
}

function version(pattern: RegExp, part: 'module' | 'library'): LinePattern {
  return { pattern, read: ({ version = '' }, line) => line.add('driver', { part, version }) };
}

const VERSION_PATTERNS: LinePattern[] = [
  version(/(?<!CUDA )Driver Version\s*: (?<version>\d{3}\.[\d.]+)/, 'module'),
  version(/<driver_version>(?<version>[\d.]+)</, 'module'),
  version(/NVRM version:.*? (?<version>\d{3}\.[\d.]+)/, 'module'),
  version(/kernel module has (?:the )?version (?<version>\d{3}(?:\.\d+)+)/, 'module'),
  version(/the client has the version (?<version>\d{3}(?:\.\d+)+)/, 'library'),
  version(/NVML library version: (?<version>[\d.]+)/, 'library'),
  version(/libnvidia-ml\.so\.(?<version>\d{3}(?:\.\d+)+)/, 'library'),
  {
    pattern: /^(?:\|.*|<)?CUDA[ _]Version(?:\s*: |>)(?<version>\d+\.\d+)/i,
    read: ({ version = '' }, line) => line.add('cuda', { part: 'driver', version }),
  },
  {
    pattern: /^CUDA Driver Version:\s+(?<major>\d{1,2})0(?<minor>\d)0$/,
    read: ({ major, minor }, line) => line.add('cuda', { part: 'driver', version: `${major}.${minor}` }),
  },
  {
    pattern: /^CUDA Driver Version \/ Runtime Version\s+(?<driver>[\d.]+) \/ (?<runtime>[\d.]+)/,
    read: ({ driver = '', runtime = '' }, line) => {
      line.add('cuda', { part: 'driver', version: driver });
      line.add('cuda', { part: 'toolkit', version: runtime });
    },
  },
];

export function gpuPatterns(): LinePattern[] {
  /** The GPU whose details are being listed. */
  let gpu: Fact<'gpu'> | undefined;
  let listed = 0;
  const begin = (pattern: RegExp): LinePattern => ({
    pattern,
    read: ({ index, name }, line) => {
      const identity = { index: numberOrNull(index) ?? listed++, name: name?.trim() ?? null };
      gpu = line.addInPlace('gpu', { ...identity, capability: null, isExclusive: null });
    },
  });
  /** The listing's first line says little, so the line of the most useful detail is quoted instead. */
  const detail = (pattern: RegExp, read: (text: string) => Partial<Fact<'gpu'>>): LinePattern => ({
    pattern,
    read: ({ value = '' }, line) => {
      const found = read(value);
      const isTelling = found.isExclusive || (found.isExclusive === undefined && !gpu?.isExclusive);
      if (gpu) Object.assign(gpu, structuredClone({ ...found, ...(isTelling && { origin: line.origin }) }));
    },
  });
  const mode = (text: string): Partial<Fact<'gpu'>> => ({ isExclusive: /exclusive|^E\./i.test(text) });
  let pid: number | null = null;

  return [
    ...VERSION_PATTERNS,
    begin(/^\|\s+(?<index>\d+)\s+(?<name>[A-Z].{2,40}?)\s+(?:On|Off)\s+\|/),
    begin(/^GPU (?<index>\d+): (?<name>.+) \(UUID: /),
    begin(/^Device (?<index>\d+): "(?<name>.+)"$/),
    begin(/^Device Number:\s+(?<index>\d+)$/),
    begin(/^(?:<gpu id="|GPU )[\dA-F]{4,8}:[\dA-F]{2}:[\dA-F]{2}\.\d(?:">)?$/i),
    detail(/^(?:Device Name:|Product Name\s+:|<product_name>)\s*(?<value>[^<]+)/, (name) => ({ name })),
    detail(
      /^(?:Device Revision Number|CUDA Capability Major\/Minor version number):\s+(?<value>\d+\.\d)$/,
      (text) => ({ capability: capabilityOf(text) }),
    ),
    detail(/^(?:Compute Mode\s*:|<compute_mode>)\s*(?<value>[\w -]+)/, mode),
    detail(/^< (?<value>Default|Exclusive)[\w ]* \(/, mode),
    {
      pattern: /^\|.*\|\s+(?<used>\d+)MiB \/ +\d+MiB \|/,
      read: ({ used }) => {
        if (gpu) gpu.usedMegabytes = Number(used);
      },
    },
    {
      pattern: /^device\[(?<number>\d+)\]: NVIDIA Tesla GPU \d+, compute capability (?<value>\d+\.\d)/,
      read: ({ number, value }, line) =>
        line.add('gpu', {
          index: Number(number) - 1,
          name: null,
          capability: capabilityOf(value),
          isExclusive: null,
        }),
    },
    detail(/^\|.*MiB \|\s+\S+\s+(?<value>Default|E\. ?\w+)\s+\|$/, mode),
    {
      pattern:
        /^\|\s+(?<gpu>\d+)\s+(?:(?<instance>N\/A|\d+)\s+(?:N\/A|\d+)\s+)?(?<pid>\d+)\s+(?:M\+)?C\s+(?<name>\S+)/,
      read: ({ gpu = '', instance = 'N/A', pid, name = '' }, line) =>
        line.add('gpuProcess', {
          gpu: instance === 'N/A' ? gpu : `${gpu}/${instance}`,
          pid: Number(pid),
          name,
        }),
    },
    {
      pattern: /^(?:<pid>|Process ID\s+: )(?<id>\d+)/,
      read: ({ id }) => {
        pid = Number(id);
      },
    },
    {
      pattern: /^(?:<process_name>|Name\s+: )(?<name>[^<\s]+)/,
      read: ({ name = '' }, line) => {
        const isGraphics = /^(?:<type>|Type\s+: )G/.test(line.previous);
        if (gpu && pid !== null && !isGraphics) line.add('gpuProcess', { gpu: String(gpu.index), pid, name });
        pid = null;
      },
    },
    {
      pattern:
        /^(?:index|name|gpu_\w+|pid|uuid|timestamp|compute_\w+|driver_version|pci\.bus_id)(?:, [\w.]+(?: \[\S+\])?)+$/,
      read: (_, line) =>
        /gpu|compute_|driver_|memory|index, name/.test(line.text) ? queryRows(line.text) : undefined,
    },
  ];
}
