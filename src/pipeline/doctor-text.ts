/** Streams one of `doctor`'s text inputs through the log reader. */
import { createReadStream, statSync } from 'node:fs';
import { InputError } from '../model/errors.js';
import type { FactKind } from '../model/facts.js';
import { plural } from '../model/wording.js';
import { whyNotText } from '../sources/logs/not-text.js';
import type { Examination } from './doctor-examination.js';

/** The importers read a file several times, so this much of a pipe is kept for them. */
const MAX_BYTES_KEPT = 2 ** 24;

/** An input that holds a profiler's output. */
export interface ProfileFile {
  name: string;
  /** Null for a file that can be read again. */
  content: Buffer | null;
}

const LOOKED_AT: Partial<Record<FactKind, string>> = {
  request: 'batch directives',
  submission: 'submit commands',
  launch: 'launch commands',
  variable: 'variables',
  build: 'compile lines',
  remark: 'compiler remarks',
  binding: 'bindings',
  library: 'libraries',
  limit: 'limits',
  cpus: 'CPUs',
  process: 'processes',
  gpu: 'GPUs',
  driver: 'driver versions',
  accEvent: 'OpenACC events',
  presentTable: 'present tables',
  profile: "a profiler's tables",
};

export async function readText(examination: Examination, path: string): Promise<ProfileFile[]> {
  const name = path === '-' ? 'standard input' : path;
  const status = path === '-' ? null : statSync(path);
  if (status?.isDirectory())
    throw new InputError(
      `${name} is a folder. Name the logs and scripts in it, or give a recording to 'ranklens report'.`,
    );
  const isPipe = !status?.isFile();
  const reader = examination.openLog(name);
  const kept: Buffer[] = [];
  let size = 0;
  for await (const bytes of path === '-' ? process.stdin : createReadStream(path)) {
    const refusal = size === 0 ? whyNotText(bytes) : null;
    if (refusal !== null) throw new InputError(`${name} ${refusal}`);
    size += bytes.length;
    if (isPipe && size <= MAX_BYTES_KEPT) kept.push(bytes);
    reader.write(bytes);
  }
  if (size === 0) throw new InputError(`${name} is empty. The job's output may be in another file.`);
  reader.end();

  const kinds = examination.evidence.kindsFrom(name);
  const found = Object.entries(LOOKED_AT).flatMap(([kind, words]) =>
    kinds.includes(kind as FactKind) ? words : [],
  );
  examination.inputs.push({
    name,
    summary: `${plural(reader.lineCount, 'line')}, for ${['known errors', ...found].join(', ')}`,
  });
  if (!kinds.includes('profile')) return [];
  if (!isPipe || size <= MAX_BYTES_KEPT) return [{ name, content: isPipe ? Buffer.concat(kept) : null }];
  const message = `The profile in ${name} was not judged, as a pipe of over 16 MB is not kept. Save it in a file.`;
  examination.notes.push({ id: 'profile-not-read', message });
  return [];
}
