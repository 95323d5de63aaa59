/** What the program was compiled for, against the GPUs that it ran on. */
import type { Evidence, Fact } from '../../../model/evidence.js';
import { describeList } from '../../../model/wording.js';
import { cudaOf, faultLocation, variableOf } from '../job.js';
import type { DoctorRule, Problem } from '../problem.js';

/** nvidia-smi's table gives only a name. */
const CAPABILITIES: [RegExp, number][] = [
  [/\bK[24]0/, 35],
  [/\bK80/, 37],
  [/\bP100/, 60],
  [/\bGTX 10[5-8]0|\bP40?\b/, 61],
  [/\bV100/, 70],
  [/\bT4\b|\bRTX 20[6-8]0/, 75],
  [/\bA(?:100|800|30)\b/, 80],
  [/\bA(?:10G?|40)\b|\bRTX (?:30[5-9]0|A\d000)/, 86],
  [/\bL4(?:0S?)?\b|\bRTX 40[6-9]0|\bAda\b/, 89],
  [/\bG?H[12]00/, 90],
  [/\bG?B200/, 100],
  [/\bRTX 50[6-9]0/, 120],
];

/** The GPUs whose compute capability is known. */
export function cardsOf(evidence: Evidence): (Fact<'gpu'> & { capability: number })[] {
  const cards = evidence.all('gpu').map((gpu) => ({
    ...gpu,
    capability: gpu.capability ?? CAPABILITIES.find(([name]) => name.test(gpu.name ?? ''))?.[1] ?? 0,
  }));
  return cards.filter(({ capability }) => capability > 0);
}

function targetsIn(flags: string): number[] {
  return [...new Set([...flags.matchAll(/\b(?:cc|sm_?)(\d{2,3})/g)].map(([, digits]) => Number(digits)))];
}

/** Machine code runs on later GPUs of the same major version. PTX, which most builds also hold, runs on any later one. */
function runsOn(target: number, capability: number): boolean {
  return target <= capability && Math.floor(target / 10) === Math.floor(capability / 10);
}

const listed = (targets: readonly number[]): string =>
  describeList(
    targets.map((target) => `cc${target}`),
    8,
  );

export const wrongArchitecture: DoctorRule = (evidence) => {
  const [builtFor, rebuild] = [evidence.message('built-for'), evidence.message('rebuild-for')];
  const message = rebuild ?? builtFor ?? evidence.message('no-kernel-image');
  const build = evidence.last('build', ({ words }) => targetsIn(words.join(' ')).length > 0);
  const [card] = cardsOf(evidence);
  const targets = targetsIn(builtFor?.values.flags?.split('Rebuild')[0] ?? build?.words.join(' ') ?? '');
  const needed = Number(rebuild?.values.capability ?? card?.capability ?? 0);
  const isTooNew = needed > 0 && targets.length > 0 && targets.every((target) => target > needed);
  if (message === undefined && !isTooNew) return null;
  const base = {
    severity: message ? 'failure' : 'warning',
    seen: [builtFor, message, build, evidence.first('offload'), card],
    location: faultLocation(evidence),
  } as const;

  if (rebuild && targets.includes(needed)) {
    const driver = cudaOf(evidence, 'driver');
    return {
      ...base,
      id: 'gpu-code-not-loaded',
      title: 'The GPU code would not load, though it was built for this GPU',
      certainty: 'open',
      seen: [...base.seen, driver],
      cause: `The runtime's advice is wrong: the file is already built for cc${needed}. It says this whenever device code fails to load, most often as the compiler's CUDA is newer than the driver${driver ? `, which runs ${driver.version} at most` : ''}, or as the link line lacked the -acc and -gpu flags.`,
      fix: `Rebuilding for cc${needed} will not help. Build with \`-gpu=cc${needed},cuda${driver?.version ?? 'X.Y'}\`${driver ? '' : ', where X.Y is the CUDA version that nvidia-smi shows'}, or upgrade the driver. Link with the same compiler and flags; for a shared library, try -gpu=nordc.`,
    };
  }
  const isKnown = needed > 0 && targets.length > 0 && !targets.some((target) => runsOn(target, needed));
  const number = needed || 'XY';
  const flags =
    rebuild || build?.words.some((word) => /\bcc\d/.test(word))
      ? `\`-gpu=cc${number}\``
      : `\`-arch=sm_${number}\` for nvcc, or \`-gpu=cc${number}\` for NVHPC`;
  return {
    ...base,
    id: 'wrong-gpu-architecture',
    title: "The program was built for another GPU's compute capability",
    certainty: isKnown ? 'certain' : 'likely',
    cause: `${isKnown ? `It has code for ${listed(targets)}` : 'It, or one of its libraries, has code only for other architectures'}${needed ? `, and this GPU is cc${needed}` : ''}.`,
    fix: `Compile and link all of it with ${flags}, beside any others that it must run on. ${needed ? 'An old compiler may not know that target.' : '`nvidia-smi --query-gpu=compute_cap --format=csv` gives X.Y.'}`,
  };
};

function targetOf({ words }: Fact<'build'>): 'cpu' | 'gpu' | null {
  const flags = words.filter((word) => /^-(?:acc|ta|stdpar|mp=gpu|foffload)/.test(word));
  const cpu = flags.some((flag) =>
    /^-(?:acc|ta|stdpar)[=:](?:multicore|host|,)+$|^-foffload=disable$/.test(flag),
  );
  if (flags.some((flag) => /gpu|tesla|nvidia/.test(flag))) return 'gpu';
  return cpu ? 'cpu' : flags.length > 0 ? 'gpu' : null;
}

export const gpuNotUsed: DoctorRule = (evidence) => {
  const hasGpu =
    evidence.first('gpu') ??
    evidence.first('request', ({ options }) => Object.keys(options).some((name) => /gpu|gres/.test(name)));
  if (hasGpu === undefined || evidence.first('accEvent')) return null;
  const base: Pick<Problem, 'id' | 'severity' | 'certainty'> = {
    id: 'gpu-not-used',
    severity: 'slowdown',
    certainty: 'certain',
  };
  const setting = variableOf(evidence, /^(?:ACC_DEVICE(?:_TYPE)?|OMP_TARGET_OFFLOAD)$/);
  if (setting && /^(?:host|multicore|disabled)$/i.test(setting.value)) {
    return {
      ...base,
      title: 'The GPU is turned off by a variable',
      seen: [setting, hasGpu],
      cause: `${setting.name}=${setting.value} runs the offloaded regions on the CPU.`,
      fix: `\`unset ${setting.name}\`.`,
    };
  }
  const builds = evidence.all('build');
  const remarks = evidence.all('remark').filter(({ text }) => /^Generating .* code/.test(text));
  const build = builds.findLast((each) => targetOf(each) === 'cpu');
  const remark = remarks.find(({ text }) => text.includes('Multicore'));
  const isForGpu =
    builds.some((each) => targetOf(each) === 'gpu') || remarks.some(({ text }) => /Tesla|GPU/.test(text));
  const unflagged = builds.findLast(
    ({ words }) => words.includes('-Minfo=accel') && !words.some((word) => /^-(?:cuda|Mcuda|gpu)/.test(word)),
  );
  if (isForGpu || !(build || remark || unflagged)) return null;
  if (!build && !remark) {
    return {
      ...base,
      title: 'The program was built without OpenACC',
      seen: [unflagged, hasGpu],
      cause:
        'The compile line asks for -Minfo=accel but lacks -acc, so the OpenACC directives are only comments.',
      fix: 'Compile and link with `-acc=gpu`.',
    };
  }
  const [card] = cardsOf(evidence);
  const flag = build?.words.find((word) => /multicore|=host|=disable/.test(word)) ?? 'The multicore target';
  const pgi = `\`-ta=tesla${card ? `:cc${card.capability}` : ''}\``;
  const nvhpc = `\`-acc=gpu${card ? ` -gpu=cc${card.capability}` : ''}\``;
  const wanted = flag.startsWith('-foffload')
    ? '`-foffload=nvptx-none`'
    : flag.startsWith('-ta')
      ? `${pgi} (in NVHPC, ${nvhpc})`
      : nvhpc;
  return {
    ...base,
    title: 'The program was built for the CPU, and does not use the GPU',
    seen: [build, remark, card ?? hasGpu],
    cause: `${flag} compiles the parallel regions for the CPU, so the ${card?.name ?? 'GPU'} stays idle.`,
    fix: `Compile and link with ${wanted} in its place. -Minfo=accel should then report Tesla or NVIDIA GPU code.`,
  };
};
