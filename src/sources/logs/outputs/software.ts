/** ldd, versions, and settings that runtimes print. */
import type { MpiFamily } from '../../../model/mpi-family.js';
import { showValue } from '../../../model/quoting.js';
import type { Follower, LinePattern } from '../line-pattern.js';

const LIBRARY_ROW = /^(?<name>lib[\w+.-]+) => (?:(?<path>\/\S+)|not found)/;

/** The rows under an `ldd` command, which tells whose they are. */
export function libraryRows(program: string | null): Follower {
  return (line) => {
    const { name, path = null } = LIBRARY_ROW.exec(line.text)?.groups ?? {};
    if (name !== undefined)
      line.showing({ pattern: LIBRARY_ROW }).addInPlace('library', { name, path, program });
    return true;
  };
}

function mpi(pattern: RegExp, role: 'launcher' | 'program', family: MpiFamily): LinePattern {
  return { pattern, read: ({ version = null }, line) => line.add('mpi', { role, family, version }) };
}

function tool(pattern: RegExp, name: string): LinePattern {
  return { pattern, read: ({ version = '' }, line) => line.add('tool', { name, version }) };
}

export const SOFTWARE_PATTERNS: LinePattern[] = [
  {
    pattern: LIBRARY_ROW,
    read: ({ name = '', path = null }, line) => {
      // Under an ldd command, this finds the row already there.
      const stored = line.addInPlace('library', { name, path, program: null });
      if (stored) stored.count = 1;
    },
  },
  mpi(/^\S+ \(Open ?(?:MPI|RTE)\) (?<version>[\d.]+)/, 'launcher', 'Open MPI'),
  mpi(/^Open MPI: (?<version>[\d.]+)/, 'launcher', 'Open MPI'),
  mpi(/^HYDRA build details/, 'launcher', 'MPICH'),
  mpi(/^Intel\(R\) MPI Library for Linux.*Version (?<version>[\d.]+)/, 'launcher', 'Intel MPI'),
  mpi(/^mpi\w+ for MPICH version (?<version>[\d.]+)/, 'program', 'MPICH'),
  mpi(/^MPICH Version:\s+(?<version>[\d.]+)/, 'program', 'MPICH'),
  mpi(/MPI startup\(\): Intel\(R\) MPI Library, Version (?<version>[\d.]+)/, 'program', 'Intel MPI'),
  mpi(/\bOpen MPI v(?<version>[\d.]+), package/, 'program', 'Open MPI'),
  tool(/\bslurm(?:-wlm|[_ ]version *[=:]?)?[ /]+v?(?<version>[12]\d\.\d\d)\b/i, 'Slurm'),
  tool(/^Intel\(R\) VTune\(TM\) \D*(?<version>\d{4})/, 'VTune'),
  {
    pattern: /^Cuda compilation tools, release (?<version>\d+\.\d+)/,
    read: ({ version = '' }, line) => line.add('cuda', { part: 'toolkit', version }),
  },
  {
    pattern:
      /^(?:\[\w+\] +)?(?<name>OMP_(?:NUM_THREADS|PROC_BIND|PLACES|STACKSIZE)) ?= ?'?(?<value>[^']*)'?$/,
    read: ({ name = '', value = '' }, line) => line.add('variable', { name, value }),
  },
  {
    pattern: /^(?:\d+\) \S+(?: +\([\w,]+\))?\s*)+$/,
    read: (_, line) => {
      for (const [, name = ''] of line.text.matchAll(/\d+\) (\S+\/\S+)/g))
        line.showing({ quote: showValue(name) }).add('module', { name });
    },
  },
];
