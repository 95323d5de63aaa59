/** Formats that only their own tool can read. Each is refused by name, with the way out. */
import { dirname } from 'node:path';
import { BrokenInput } from '../model/errors.js';
import { quotePath } from '../model/shell.js';
import type { FileFormat, FolderFormat, Format } from './format.js';

const RECORD_OR = "Record again with 'ranklens run', or";

export class ClosedFormat extends BrokenInput {}

/** A command that holds a path ends `wayOut`, bare: quotes round it would clash with the path's own. */
function refusal(name: string, wayOut: string): ClosedFormat {
  return new ClosedFormat(`is ${name}, which ranklens can't read. ${wayOut}`);
}

function closedFile(
  start: RegExp | string,
  name: string,
  wayOut: (path: string, folder: string) => string,
): FileFormat {
  const read = (path: string): never => {
    throw refusal(name, wayOut(quotePath(path), quotePath(dirname(path))));
  };
  const recognises = (head: string): boolean =>
    typeof start === 'string' ? head.startsWith(start) : start.test(head);
  return { kind: 'file', source: 'closed', name, recognises, read };
}

function vtuneExport(folder: string): string {
  return `Export it (before 2020, with amplxe-cl), and name the .csv file: vtune -report hotspots -format csv -r ${folder} -report-output hotspots.csv`;
}

const vtuneFolder: FolderFormat = {
  kind: 'folder',
  source: 'closed',
  name: 'a VTune result folder',
  recognises: ({ names }) =>
    names.some((name) => /\.(vtune|amplxe)$/.test(name)) ||
    (names.includes('data.0') && names.includes('config')),
  read({ path }) {
    throw refusal(this.name, vtuneExport(quotePath(path)));
  },
};

/** These may hold anything, and are no profiler's own. */
export const WRAPPINGS: Format[] = [
  closedFile(
    /^(?:\xff\xfe|\xfe\xff)/,
    'UTF-16 text',
    (path) => `Convert it: iconv -f UTF-16 -t UTF-8 ${path}`,
  ),
  closedFile('\x1f\x8b', 'a gzip file', () => 'Unpack it first.'),
  closedFile('PK\x03\x04', 'a zip archive', () => 'Unpack it first.'),
];

export const CLOSED_FORMATS: Format[] = [
  closedFile(
    'NVIDIA Tegra Profiler Report',
    'an Nsight Systems report (.nsys-rep or .qdrep)',
    (path) => `Export it, and name the .sqlite file: nsys export --type sqlite ${path}`,
  ),
  closedFile(
    'NVR\0',
    'an Nsight Compute report (.ncu-rep)',
    (path) =>
      `For the whole run, use 'nsys export --type sqlite' on an Nsight Systems report. To read this one: ncu --import ${path}`,
  ),
  closedFile(
    '\0\x04\0\0\x04\0\0\0',
    "a profile in nvprof's old binary format, from before it used SQLite",
    (path) =>
      `${RECORD_OR} export it with the nvprof that wrote it: nvprof -i ${path} --csv --log-file profile.csv`,
  ),
  closedFile(
    /^PROF [A-Z]+ \d/,
    'a legacy pgprof.out, from PGI before 2016',
    () => `Only that release's 'pgprof -text' shows it. ${RECORD_OR} profile with a later 'pgprof -o FILE'.`,
  ),
  ...WRAPPINGS,
  closedFile(/^<\?xml[^>]*>\s*<root>\s*<rdmgr>/, "a VTune result folder's index", (_, folder) =>
    vtuneExport(folder),
  ),
  vtuneFolder,
];

/** Formats whose content has no published mark. Their names are trusted only when no format knew the content. */
export function refusalByName(path: string): BrokenInput | null {
  if (/\.stf(\.[\w.]+)?$/.test(path))
    return refusal(
      'named like an Intel Trace Collector trace (.stf)',
      `${RECORD_OR} run the job under 'aps' and name the text of 'aps --report'. For this trace's totals: stftool ${quotePath(path)} --print-statistics`,
    );
  if (path.endsWith('.qdstrm'))
    return refusal(
      'named like an unfinished Nsight Systems report (.qdstrm)',
      `Use 'nsys export --type sqlite' once you have finished it: QdstrmImporter -i ${quotePath(path)}`,
    );
  return null;
}
