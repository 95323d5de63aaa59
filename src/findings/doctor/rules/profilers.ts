/** Other profilers that were set up to fail, or did. */
import type { Evidence, Fact } from '../../../model/evidence.js';
import { showValue } from '../../../model/quoting.js';
import { describeList } from '../../../model/wording.js';
import { linkLine, programLaunches, recordInstead, settingFor } from '../job.js';
import type { DoctorRule } from '../problem.js';

const GPU_PROFILER = /^(?:nvprof|pgprof|nsys|ncu|nv-nsight)/;
const ACC_TIMER = /^(?:PGI|NV|NVCOMPILER)_ACC_TIME$/;

function profiled(evidence: Evidence, name: RegExp): Fact<'launch'> | undefined {
  const launches = programLaunches(evidence).filter(({ profiler }) => name.test(profiler?.name ?? ''));
  return launches.findLast(({ program }) => program !== null);
}

export const profilerConflict: DoctorRule = (evidence) =>
  programLaunches(evidence).flatMap((launch) => {
    const timer = Object.entries(launch.variables).find(
      ([name, value]) => ACC_TIMER.test(name) && /^[^0$]/.test(value),
    )?.[0];
    const profiler = launch.profiler?.name ?? '';
    if (timer === undefined || !GPU_PROFILER.test(profiler)) return [];
    return {
      id: 'profiler-conflict',
      title: `${timer} and ${profiler} both want CUPTI`,
      severity: 'failure',
      certainty: 'certain',
      seen: [evidence.message('profiler-conflict'), settingFor(evidence, launch, timer), launch],
      cause: `${timer} turns on the OpenACC runtime's own profiler. It and ${profiler} both use CUPTI, which serves one tool in a process.`,
      fix: `Remove the line that sets it, or \`unset ${timer}\` before the launch.`,
    } as const;
  });

/** `-ta=tesla:time` links the same profiler in. */
export const builtInTimer: DoctorRule = (evidence) => {
  const isTimer = (word: string): boolean => /^-ta=.*[:,]time(?:,|$)/.test(word);
  const [build, launch] = [linkLine(evidence), profiled(evidence, GPU_PROFILER)];
  const flag = build?.words.find(isTimer);
  if (flag === undefined || launch === undefined) return null;
  return {
    id: 'profiler-conflict',
    title: `${flag} and ${launch.profiler?.name} both want CUPTI`,
    severity: 'failure',
    certainty: 'likely',
    seen: [evidence.message('profiler-conflict'), build, launch],
    cause: `The "time" in ${flag} turns on the OpenACC runtime's own profiler, and CUPTI serves one tool in a process.`,
    fix: 'Build again without "time".',
  };
};

export const profilesCollide: DoctorRule = (evidence) => {
  const launch = profiled(evidence, GPU_PROFILER);
  const words = launch?.profiler?.words ?? [];
  const flagAt = words.findIndex((word) => /^(?:-o|--(?:export-profile|output))$/.test(word));
  const name =
    flagAt < 0
      ? words.find((word) => word.startsWith('--output='))?.slice('--output='.length)
      : words[flagAt + 1];
  const isInside = launch?.launcher && launch.ranks !== 1 && !words.includes(launch.launcher);
  if (!isInside || name === undefined || /%[qh]|\$/.test(name)) return null;
  const rank = launch.launcher === 'srun' ? 'SLURM_PROCID' : 'OMPI_COMM_WORLD_RANK';
  const hasPid = name.includes('%p');
  return {
    id: 'profile-names-collide',
    title: "Ranks' profiles can overwrite each other",
    severity: 'risk',
    certainty: hasPid ? 'open' : 'certain',
    seen: [launch],
    cause: hasPid
      ? '%p is a process id, and on several nodes two ranks can have the same one.'
      : `Every rank writes ${launch.isProgramSure ? showValue(name) : 'the same file'}.`,
    fix: `Put the host and the process, \`%h.%p\`, or the rank, \`%q{${rank}}\`, in the name.`,
  };
};

export const viewerRefusesProfile: DoctorRule = (evidence) => {
  const refusal = evidence.message('viewer-refuses');
  if (refusal === undefined) return null;
  const drivers = evidence.all('cuda').filter(({ part }) => part === 'driver');
  const versions = describeList(drivers.map(({ version }) => version));
  const disagreement =
    drivers.length > 1
      ? ` The listings disagree on the driver's CUDA version (${versions}), so they likely come from different nodes.`
      : '';
  return {
    id: 'viewer-too-old',
    title: "The profiler's viewer can't open the profile",
    severity: 'failure',
    certainty: 'open',
    seen: [refusal, ...drivers],
    cause: `The viewer may be older than the profiler that wrote the file.${disagreement}`,
    fix: 'Compare `--version` of the profiler on the compute node with the viewer, and use a viewer at least as new. `ranklens report FILE` opens nvprof and pgprof files, and Nsight Systems exports, directly.',
  };
};

export const uprofStalls: DoctorRule = (evidence) => {
  const started = evidence.message('uprof-translating');
  if (started === undefined || evidence.message('uprof-done')) return null;
  const launch = profiled(evidence, /^AMDuProf/);
  return {
    id: 'uprof-translation-stalls',
    title: "AMD uProf's translation of the samples did not finish",
    severity: 'symptom',
    certainty: 'open',
    seen: [started, evidence.message('interrupt'), launch],
    cause: `uProf translates the raw data of all ${launch?.ranks ? `${launch.ranks} ` : ''}ranks into one database before it reports. That can stall on so many, or on a network file system's locks; the output does not say which.`,
    fix: `Record every rank with ${recordInstead(launch)}, which needs no translation. To test uProf, copy the result to a local disk and delete its .lock file, or collect only a few ranks.`,
  };
};

export const vtuneHasNoData: DoctorRule = (evidence) => {
  const [data, report, driver] = ['vtune-bad-data', 'vtune-no-report', 'no-sampling-driver'].map((name) =>
    evidence.message(name),
  );
  const failure = data ?? report;
  if (failure === undefined && !(driver && evidence.message('error'))) return null;
  const version = evidence.last('tool', ({ name }) => name === 'VTune');
  const fallback =
    version && Number(version.version) < 2019
      ? `the driverless mode of a release as old as ${version.version} may not support this analysis`
      : 'its driverless mode depends on perf_event_paranoid';
  const why = driver
    ? `The sampling driver (SEP) is not loaded on the node that was queried, and ${fallback}.`
    : 'Its samples are missing or unreadable: the sampling driver (SEP) may not be loaded on the compute nodes, or the job ended before they were written.';
  return {
    id: 'vtune-no-data',
    title: 'VTune collected no usable samples',
    severity: 'failure',
    certainty: 'open',
    seen: [failure, driver, version],
    cause: `${why}${report ? ' The error about an inapplicable report or viewpoint only follows from that.' : ''}`,
    fix: `Run \`sep -version\` or \`lsmod | grep sep\` on a compute node. Have the driver loaded, use a newer VTune, or collect hotspots, which needs none. ${recordInstead(profiled(evidence, /^(?:amplxe|vtune)/))} needs no driver either.`,
  };
};
