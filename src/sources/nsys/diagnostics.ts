/** What Nsight Systems said of its own tracing, which explains a profile that is empty or partial. */
import { excerptOf } from '../../model/excerpt.js';
import type { ImportedProfile } from '../imported.js';
import { scan } from '../scan.js';
import type { Database } from '../sqlite.js';

/** Above information and below verbose. */
const IS_WARNING_OR_ERROR = '$severity IN (2, 3)';

const NO_CUDA = /No CUDA events collected/i;
const EVENTS_LOST =
  /Not all (CUDA|NVTX|MPI|OpenACC) events might have been collected|events? (were|was) (dropped|lost)/i;
const CUDA_FAILED =
  /CUDA (profiling|injection|trac\w+)[^.]{0,60}(fail|not been started)|driver version.{0,40}not supported|CUPTI_ERROR/i;

const MOST_QUOTED = 3;
const LONGEST_QUOTE = 200;

export function readDiagnostics(
  database: Database,
  profile: ImportedProfile,
): { sawNoCuda: boolean; hasFailed: boolean } {
  const rows = scan<{ text: string | null }>(
    database,
    'DIAGNOSTIC_EVENT',
    { text: 'CAST($text AS TEXT)' },
    IS_WARNING_OR_ERROR,
  );
  const warnings = [
    ...new Set(Array.from(rows, ({ text }) => (text ?? '').slice(0, LONGEST_QUOTE).split('\n')[0] ?? '')),
  ];
  // Of a launcher or a shell beside the program, it is no news that they used no CUDA.
  const usedCuda = profile.processes.some((process) => process.gpu.has('call', 'kernel'));
  const sawNoCuda = warnings.some((text) => NO_CUDA.test(text));
  const failures = warnings.filter((text) => CUDA_FAILED.test(text) || EVENTS_LOST.test(text));
  const quoted = [...failures, ...warnings.filter((text) => !usedCuda && NO_CUDA.test(text))];
  for (const text of quoted.slice(0, MOST_QUOTED))
    profile.note(
      'tool-warning',
      `Nsight Systems warned: ${excerptOf(text, [NO_CUDA, EVENTS_LOST, CUDA_FAILED])}`,
    );
  return { sawNoCuda, hasFailed: failures.some((text) => text.includes('CUDA') || CUDA_FAILED.test(text)) };
}
