/** What launchers, OpenMP runtimes and taskset say about the CPUs that a rank or a thread may use. */
import type { Binding } from '../../../model/facts.js';
import { formatRanges, parseRanges, type Ranges, rangesOf } from '../../../model/ranges.js';
import { type Line, type LinePattern, numberOrNull, type Values } from '../line-pattern.js';

const MAX_CPUS = 2 ** 12;

function marked(flags: readonly boolean[]): Ranges {
  return rangesOf(flags.flatMap((isSet, cpu) => (isSet ? [cpu] : [])));
}

function fromMask(hex: string): Ranges {
  return marked([...BigInt(`0x${hex}`).toString(2)].reverse().map((bit) => bit === '1'));
}

function fromList(text: string): Ranges | null {
  return parseRanges(text.trim().replace(/[\s,]+/g, ','));
}

function add(line: Line, values: Values, cpus: Ranges | null, rest: Partial<Binding> = {}): void {
  if (!cpus?.length || (cpus.at(-1)?.last ?? 0) >= MAX_CPUS) return;
  line.addInPlace('binding', {
    host: values.host ?? '',
    rank: numberOrNull(values.rank) ?? line.rank,
    pid: numberOrNull(values.pid),
    // libgomp names a thread by its address.
    thread: values.thread === undefined ? null : Number(values.thread),
    cpus: formatRanges(cpus),
    nodeCpus: null,
    cpusPerCore: 1,
    reporter: 'other',
    ...rest,
  });
}

function listed(pattern: RegExp, reporter: Binding['reporter'] = 'other'): LinePattern {
  return { pattern, read: (values, line) => add(line, values, fromList(values.cpus ?? ''), { reporter }) };
}

/** Test programs print what sched_getcpu gives, which is where a thread was, and not where it may be. */
const THREAD_SPOTS = [
  /^MPI (?<rank>\d+) - OMP (?<thread>\d+) - HWT (?<cpu>\d+) - Node /,
  /\brank[ =:]+(?<rank>\d+)\b.{0,30}?\bthread[ =:]+(?<thread>\d+)\b.{0,40}?\bon (?:cpu|core)[ =:]+(?<cpu>\d+)(?![\d,-])/i,
];

const readSpot: LinePattern['read'] = ({ rank, thread, cpu }, line) =>
  line.add('threadSpot', { rank: Number(rank), thread: Number(thread), cpu: Number(cpu) });

export const BINDING_PATTERNS: LinePattern[] = [
  ...THREAD_SPOTS.map((pattern) => ({ pattern, read: readSpot })),
  {
    pattern: /\[(?<host>[^:\]]+):\d+\] MCW rank (?<rank>\d+) bound to .*: (?<map>\[[B./ [\]]+\])$/,
    read: (values, line) => {
      const cores = values.map?.match(/[B.]+/g) ?? [];
      const flags = [...cores.join('')].map((mark) => mark === 'B');
      add(line, values, marked(flags), {
        nodeCpus: flags.length,
        cpusPerCore: cores[0]?.length ?? 1,
        reporter: 'open-mpi-4',
      });
    },
  },
  listed(
    /\[(?<host>[^:\]]+):\d+\] Rank (?<rank>\d+) bound to package\[\d+\]\[(?:core|hwt):[LP]?(?<cpus>[\d,-]+)\]$/,
    'open-mpi-5',
  ),
  {
    pattern:
      /^cpu[-_]bind\S*=\s*\w+\s+- (?<host>[^,]+), task +(?<rank>\d+) +\d+ \[(?<pid>\d+)\]: mask 0x(?<mask>[\da-f]+)/i,
    read: (values, line) => add(line, values, fromMask(values.mask ?? '0'), { reporter: 'srun' }),
  },
  listed(/MPI startup\(\): +(?<rank>\d+) +(?<pid>\d+) +(?<host>\S+) +\{?(?<cpus>[\d,]+)\}?$/, 'intel-mpi'),
  listed(/pid (?<pid>\d+) (?:tid \d+ )?thread (?<thread>\d+) bound to OS proc set \{?(?<cpus>[\d,-]+)\}?$/),
  listed(/^level 1 thread (?<thread>0x[\da-f]+|\d+) affinity (?<cpus>[\d,-]+)$/),
  // Cray's default format, its xthi program, and the formats that sites build from the same words.
  listed(/host (?<host>\S+) pid (?<pid>\d+) tid \d+ id (?<thread>\d+) affinity: +(?<cpus>[\d, -]+)$/),
  listed(
    /rank (?<rank>\d+), thread (?<thread>\d+), on (?<host>\S+?)\.? \(core affinity = (?<cpus>[\d,-]+)\)/,
  ),
  listed(
    /^Process (?<pid>\d+) level 1 thread (?<thread>\d+)\/\d+ on node (?<host>\S+) core (?<cpus>[\d,-]+)$/,
  ),
  listed(/^Node +(?<host>\d+), rank +(?<rank>\d+), thread +(?<thread>\d+), \(affinity = +(?<cpus>[\d,-]+)\)/),
  listed(/^pid (?<pid>\d+)'s current affinity list: (?<cpus>[\d,-]+)$/),
  {
    pattern: /^pid (?<pid>\d+)'s current affinity mask: (?<mask>[\da-f]+)$/,
    read: (values, line) => add(line, values, fromMask(values.mask ?? '0')),
  },
  listed(/^(?:\/proc\/(?<pid>\d+)\/status:)?Cpus_allowed_list:\s+(?<cpus>[\d,-]+)$/),
  {
    // OMP_AFFINITY_FORMAT lets each site and user name the fields, in any order.
    pattern: /affinity[ =:]+\{?(?<cpus>\d[\d,-]*)\}?(?:\s|$)/i,
    read: ({ cpus = '' }, line) => {
      const field = (names: string, value = '\\d+'): string | undefined =>
        new RegExp(`\\b(?:${names})[ =:]+(${value})`, 'i').exec(line.text)?.[1];
      const values = {
        thread: field('thread(?:_num)?|thrd|omp'),
        pid: field('pid|process(?:_id)?'),
        rank: field('rank'),
        host: field('host|node', '[\\w.-]+'),
      };
      if (values.thread !== undefined && !/^level 1 |tid \d+ id|core affinity/.test(line.text))
        add(line, values, fromList(cpus));
    },
  },
];
