/** What ranklens can measure on a machine, and for the rest why not. */
import { describeMpi } from '../../model/binary.js';
import { type Ability, type Gpus, type Mpi, startsGpuProfiler } from '../../model/inventory.js';
import { explainRefusal } from '../../model/machine.js';
import { buildScript } from '../launch/installation.js';
import { findTools } from '../names/tools.js';
import { predictCountersRefusal } from './counters.js';
import { ask, type Host, readText } from './host.js';

const BUILD_SECONDS = 180;
/** With one of these set, the collector leaves CUPTI to the other tool. */
const TAKES_CUPTI = /_ACC_TIME$|^CUDA_INJECTION64_PATH$/;

/** Builds the collector if this machine has none yet. Null when it is ready. */
export async function findRecordingObstacle({ root, env }: Host): Promise<string | null> {
  const host = { root, env: { ...env, LD_PRELOAD: undefined } };
  const { succeeded, text } = await ask(host, '/bin/sh', [buildScript], BUILD_SECONDS);
  return succeeded
    ? null
    : (text?.replace(/^.*not recording: /s, '') ?? 'building the collector took too long');
}

type Verdict = Pick<Ability, 'available' | 'detail'>;

const yes = (detail: string): Verdict => ({ available: true, detail });
const no = (detail: string): Verdict => ({ available: false, detail });

function judgeMpi({ compiler }: Mpi): Verdict {
  const library = compiler?.library;
  if (library?.family) return yes(`calls, bytes and waits with ${describeMpi(library)}`);
  return yes("calls, bytes and waits with Open MPI and MPICH's family; counts and times with any other");
}

function judgeCuda({ env }: Host, { driver, driverCuda, cupti }: Gpus): Verdict {
  if (env.RANKLENS_CUPTI === 'off') return no('RANKLENS_CUPTI=off');
  const rival = Object.keys(env).find(
    (name) => TAKES_CUPTI.test(name) && startsGpuProfiler(name, env[name] ?? ''),
  );
  if (rival !== undefined) return no(`${rival} gives CUPTI to another tool. Unset it`);
  if (driver.version === null && driverCuda === null)
    return no(
      `there is no NVIDIA driver here${cupti === null ? ', nor CUPTI' : '; on a GPU node, CUPTI would be found'}`,
    );
  if (cupti !== null) return yes('kernels and copies, through CUPTI');
  if (env.RANKLENS_CUPTI) return no(`RANKLENS_CUPTI names ${env.RANKLENS_CUPTI}, which is not there`);
  return no(
    'no CUPTI of CUDA 11.8 to 13 that this driver runs was found. Set CUDA_HOME to a toolkit, or RANKLENS_CUPTI to the library',
  );
}

function judgeScheduler(host: Host): Verdict {
  if (readText(host, '/proc/self/schedstat') === null) return no('this kernel has no /proc/PID/schedstat');
  return yes("from the kernel's scheduler");
}

function judgeCounters(host: Host): Verdict {
  const refusal = predictCountersRefusal(host);
  return refusal === null ? yes('cycles, instructions and cache misses') : no(explainRefusal(refusal));
}

function judgeLines(): Verdict {
  const [tool] = ['llvm-symbolizer', 'addr2line'].flatMap((name) => [...findTools(name)]);
  return tool === undefined
    ? no('install llvm-symbolizer or addr2line')
    : yes(`by ${tool}, in code built with -g`);
}

export function listAbilities(host: Host, mpi: Mpi, gpus: Gpus, obstacle: string | null): Ability[] {
  const recorded = (verdict: Verdict) => (obstacle === null ? verdict : no('needs the collector'));
  return [
    { id: 'cpu', name: 'CPU time', ...(obstacle === null ? yes('sampled, with call stacks') : no(obstacle)) },
    { id: 'mpi', name: 'MPI', ...recorded(judgeMpi(mpi)) },
    { id: 'openmp', name: 'OpenMP', ...recorded(yes("regions with GCC's runtime, and any that has OMPT")) },
    { id: 'cuda', name: 'CUDA', ...recorded(judgeCuda(host, gpus)) },
    {
      id: 'offload',
      name: 'Offload directives',
      ...recorded(yes('OpenACC and OpenMP target; with no GPU, copies are modelled')),
    },
    { id: 'scheduler', name: 'Waits for a core', ...recorded(judgeScheduler(host)) },
    { id: 'counters', name: 'Hardware counters', ...recorded(judgeCounters(host)) },
    { id: 'lines', name: 'Source lines', ...judgeLines() },
  ];
}
