/** What programs commonly say about themselves: their ranks, threads and GPUs. And the headings of profiles. */
import type { LinePattern } from '../line-pattern.js';

/** Ranks that print the same line do so close together. Runs that follow each other rarely do. */
const REPEAT_REACH = 3;
/** Each world size is kept with its line, since it belongs to the launch above it. */
const MAX_PLACES = 200;

const WORLD_SIZES = [
  /\b(?:rank|proc|process|processor|task|pe|I am)[\s:=#]*0+,?\s*(?:of|out of|\/)\s*(?<size>\d+)(?![\d.:]*\d)/i,
  /\b(?:rank|myid)[\s:=]*0\b[\s,;]*(?:(?:world|comm)[ _])?(?:size|nprocs|numprocs|nranks)[\s:=]*(?<size>\d+)/i,
  /^(?:running|started|starting|using|parallel version).{0,30}?\b(?<size>\d+) +(?:total cores|(?:MPI[ -])?(?:process|rank|task))/i,
  /^(?:(?:number of )(?:MPI )?(?:processes|ranks|tasks)|(?:MPI )?ranks|world size)[\s:=]+(?<size>\d+)(?:$|,)/i,
  /^(?:hello|hi|greetings)\b\D{0,40}\b0 ?(?:of|out of|\/) ?(?<size>\d+)(?![\d.:]*\d)/i,
  /\bsize[\s:=]+(?<size>\d+)[\s,;]+(?:my ?)?rank[\s:=]+0\b/i,
  /number of (?:MPI )?(?:processes|ranks|tasks) is[\s:=]+(?<size>\d+)$/i,
  /^(?<size>1) by 1 by 1 MPI processor grid/,
];

const THREAD_COUNTS = [
  /threads per (?:MPI )?(?:rank|process|task)[\s:=]+(?<threads>\d+)/i,
  /(?<!\d)(?<threads>\d+) (?:OpenMP )?thread(?:s|\(s\))? (?:per (?:MPI )?(?:rank|process|task)|each)/i,
  /(?:omp_get_max_|OpenMP )threads(?:\(\))?[\s:=]+(?<threads>\d+)/i,
  /(?:using|with|running|has) (?<threads>\d+) (?:OpenMP |BLAS )?threads\b/i,
  /(?<!\d)(?<threads>\d+) threads\/(?:rank|process|task)/i,
  /^Threads\/MPI process: +(?<threads>\d+)/,
  /['"]num_threads['"]: (?<threads>\d+)/,
];

const PROFILE_HEADINGS = [
  /Accelerator Kernel Timing data/,
  / devicenum=\d/,
  /[Pp]rofiling result/,
  /Time ?\(%\)/,
  /^(?:Top Hotspots|Collection and Platform Info)/,
  /^"?AMD ?uProf (?:PROFILE REPORT|\(Version)/i,
  /HOTTEST FUNCTIONS/,
  /Summary information/,
];

const GPU_CHOICES = [
  /\brank[\s:=#]*(?<rank>\d+)\b.{0,60}?\b(?:GPU|device)(?: id| number)?[\s:=#]*(?<gpu>\d+)\b/i,
  /^(?:using|selected|assigned) (?:CUDA )?(?:GPU|device)[\s:=#]*(?<gpu>\d+)\b.{0,60}?\brank[\s:=#]*(?<rank>\d+)\b/i,
  /^rank[\s:=#]*(?<rank>\d+)\b.{0,60}?CUDA_VISIBLE_DEVICES[ =:]+(?<gpu>\d+)$/i,
];

const readGpuChoice: LinePattern['read'] = ({ rank, gpu = '' }, line) => {
  const host = /\b(?:on|host|node)[ :=]+(?!GPU|device)([a-z][\w.-]*\d[\w.-]*)/i.exec(line.text)?.[1] ?? null;
  const address = /\b[\da-f]{2,8}:[\da-f]{2}:[\da-f]{2}\.\d|GPU-[\da-f]{8}/i.exec(line.text)?.[0];
  line.add('gpuChoice', { rank: Number(rank), gpu: address ?? gpu, host });
};

export function programPatterns(): LinePattern[] {
  const last = { size: 0, line: Number.NEGATIVE_INFINITY, places: 0 };
  const readSize: LinePattern['read'] = (values, line) => {
    const size = Number(values.size);
    const world = { size, isRepeat: size === last.size && line.line - last.line <= REPEAT_REACH };
    if (last.places++ < MAX_PLACES) line.addInPlace('world', world);
    Object.assign(last, { size, line: line.line });
  };
  return [
    ...WORLD_SIZES.map((pattern) => ({ pattern, read: readSize })),
    ...THREAD_COUNTS.map(
      (pattern): LinePattern => ({
        pattern,
        read: ({ threads }, line) => line.add('threads', { threads: Number(threads), hasHelpers: false }),
      }),
    ),
    ...GPU_CHOICES.map((pattern) => ({ pattern, read: readGpuChoice })),
    {
      // Without a world size, the same greeting from rank 0 twice in a row shows that the ranks run alone.
      pattern:
        /^(?:hello|hi|I am|my)\b[^\d]{0,40}\b(?:rank|process)(?: is)?[\s:=#]*0\b(?!.*\b(?:of|size|thread)\b)/i,
      read: (_, line) => {
        if (line.text === line.previous) line.add('world', { size: 1, isRepeat: true });
      },
    },
    ...PROFILE_HEADINGS.map(
      (pattern): LinePattern => ({ pattern, read: (_, line) => line.add('profile', { file: line.file }) }),
    ),
  ];
}
