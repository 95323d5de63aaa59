/** Turns what a binary's file says into facts. */
import {
  type Binary,
  type DeviceCode,
  describeMpi,
  type Library,
  type Linkage,
  type Offload,
} from '../../model/binary.js';
import type { Evidence } from '../../model/evidence.js';
import { describeCapacity, describeList, plural } from '../../model/wording.js';

function describeCode(code: readonly DeviceCode[]): string {
  return describeList(
    code.map(({ target, isPortable }) => (isPortable ? `PTX for ${target}` : target)),
    12,
  );
}

function describeOffload({ models, code, isHostOnly, isDebugBuild }: Offload): string {
  if (models.length === 0) return 'no GPU code of its own';
  const targets = code.length > 0 ? ` (${describeCode(code)})` : '';
  return `${describeList(models)} code${targets}${isHostOnly ? ' for the host only' : ''}${isDebugBuild ? ', built with -G' : ''}`;
}

function describeBuild({ build: { units, unoptimised, hasSymbols } }: Binary): string {
  if (units === 0) return `${hasSymbols ? 'no debug information' : 'stripped'}, so optimisation is not known`;
  return `debug information for ${plural(units, 'source file')}, ${unoptimised.length || 'none'} seen to be unoptimised`;
}

/** What was looked at, in a line. */
export function summariseBinary(binary: Binary): string {
  const { architecture, libraries, mpi, openmp, offload, staticBytes } = binary;
  const linkage =
    libraries === null
      ? ['not built for this machine, so its libraries were not looked for']
      : [
          plural(libraries.length, 'shared library', 'shared libraries'),
          ...mpi.map((library) => (library.family === null ? library.name : describeMpi(library))),
          ...openmp.map(({ vendor }) => `${vendor}'s OpenMP`),
        ];
  const size = `${describeCapacity(staticBytes.near + staticBytes.far)} of code and static data`;
  return [
    `${architecture ?? 'ELF'} binary`,
    ...linkage,
    describeOffload(offload),
    describeBuild(binary),
    size,
  ].join('; ');
}

/** Adds the libraries that were found. Whether the missing ones matter depends on where the program is to run. */
export function addLinkage(evidence: Evidence, { path: program, libraries, mpi, openmp }: Linkage): void {
  // The other runtimes have GCC's entry points too, so one that comes first takes all of its calls.
  const idle = openmp.slice(1).find(({ vendor }) => vendor === 'GCC' && openmp[0]?.vendor !== 'GCC');
  const at = (text: string) => ({ file: program, line: null, text });
  for (const library of mpi) {
    const { family, version, name, path } = library;
    if (family !== null)
      evidence.add(
        'mpi',
        { role: 'program', family, version },
        at(`${name} is ${describeMpi(library)}, at ${path}`),
      );
  }
  for (const { name, path, neededBy } of libraries ?? [])
    if (path !== null && name !== idle?.name)
      evidence.add('library', { name, path, program }, at(`${neededBy} needs ${name} => ${path}`));
}

export function addMissingLibraries(evidence: Evidence, program: string, missing: readonly Library[]): void {
  for (const { name, neededBy, obstacle } of missing) {
    const text = `${neededBy} needs ${name} => ${obstacle ? `${obstacle}, which is not a library` : 'not found'}`;
    evidence.add('library', { name, path: null, program }, { file: program, line: null, text });
  }
}

export function addBinary(evidence: Evidence, binary: Binary): void {
  const { path: program, build, offload, staticBytes } = binary;
  const at = (text: string) => ({ file: program, line: null, text });
  addLinkage(evidence, binary);
  if (build.producer !== null)
    evidence.add('compiled', { ...build, program }, at(`compiled by ${build.producer}`), program);
  if (offload.models.length > 0)
    evidence.add('offload', { ...offload, program }, at(`has ${describeOffload(offload)}`));
  const bytes = staticBytes.near;
  evidence.add(
    'staticData',
    { program, bytes },
    at(`has ${describeCapacity(bytes)} of code and static data`),
  );
}
