/** OpenACC looked for data on the device, and did not find it, or found only a part. */
import { groupBy } from '../../../model/collections.js';
import type { Evidence, Fact, Message } from '../../../model/evidence.js';
import { faultLocation, linkLine } from '../job.js';
import type { DoctorRule, Problem } from '../problem.js';

const bareName = (name: string): string => name.replace(/[([].*/, '');

function nameIn({ values: { name } }: Message): string | null {
  return name === undefined || /^(?:\(null\)|_T\d)/.test(name) ? null : name;
}

function holds(block: Fact<'presentBlock'>, error: Message): boolean {
  const host = Number(error.values.host);
  if (host > 0) return block.host <= host && host < block.host + block.bytes;
  return bareName(block.name) === bareName(nameIn(error) ?? '');
}

function wrongDevice(evidence: Evidence, error: Message): Problem | null {
  const wanted = Number(error.values.device);
  const blocks = evidence.all('presentBlock');
  const elsewhere = blocks.filter(({ device }) => device !== null && device !== wanted);
  const isEmptyHere = elsewhere.length === blocks.length;
  const block = elsewhere.find((each) => holds(each, error)) ?? (isEmptyHere ? elsewhere[0] : undefined);
  if (!(wanted > 0) || block === undefined) return null;
  const tables = evidence.all('presentTable').filter(({ device }) => device === block.device);
  const table = tables.findLast(({ thread }) => (thread ?? 1) > 1) ?? tables[0];
  const thread = table?.thread ?? 1;
  const onTwo = [...groupBy(evidence.all('gpuProcess'), ({ pid }) => pid).values()].find(
    ({ length }) => length > 1,
  );
  const why =
    thread > 1
      ? `The dump is from thread ${thread}: an OpenMP thread does not inherit the device that the main thread chose, and so uses the default one.`
      : 'The current device changed after the data was created. OpenACC, OpenMP and CUDA each choose their own, and each thread does.';
  return {
    id: 'wrong-device',
    title: 'The data is on one GPU, and was looked for on another',
    severity: 'failure',
    certainty: 'likely',
    seen: [error, table, ...(onTwo ?? [])],
    cause: `The data is on device ${block.device}, but the ${error.values.clause} clause looked on device ${wanted}. ${why}${onTwo ? ` Pid ${onTwo[0]?.pid} is indeed on both GPUs.` : ''}`,
    fix: `Call acc_set_device_num ${thread > 1 ? 'inside each OpenMP parallel region, in every thread' : 'once, before any data is created, with the same device as omp_set_default_device or cudaSetDevice'}. Or show each rank only its own GPU, by setting CUDA_VISIBLE_DEVICES from the local rank in a wrapper script.`,
    location: faultLocation(evidence),
    explains: ['ranks-share-gpu'],
  };
}

export const notPresent: DoctorRule = (evidence) => {
  const error = evidence.message('not-present');
  if (error === undefined) return null;
  const name = nameIn(error);
  const isMember = /%|->|\./.test(name ?? '');
  const misplaced = wrongDevice(evidence, error);
  if (misplaced !== null) return misplaced;
  return {
    id: 'not-on-device',
    title: 'Data was not present on the GPU where a clause required it',
    severity: 'failure',
    certainty: 'certain',
    seen: [error, evidence.first('faultSite')],
    cause: `A ${error.values.clause?.toLowerCase() ?? 'present'} clause names ${name ?? 'data'}, which no data region or enter data directive had put on the device, or which was freed or allocated again since.${isMember ? ' Copying a struct or derived type does not copy the arrays that it points to.' : ''}`,
    fix: `Put \`acc enter data copyin(${name === null ? '…' : bareName(name)})\` after its allocation${isMember ? ", and after its parent's" : ''}, or name it in a data region around this call. NV_ACC_NOTIFY=2 lists what is copied.`,
    location: faultLocation(evidence),
  };
};

export const partlyPresent: DoctorRule = (evidence) => {
  const asked = evidence.message('lives-at');
  const error = evidence.message('partly-present') ?? asked;
  if (error === undefined) return null;
  const [from, size] = [Number(asked?.values.host), Number(asked?.values.size)];
  const block = evidence.first(
    'presentBlock',
    ({ host, bytes }) => host < from + size && from < host + bytes,
  );
  const name = nameIn(error) ?? 'an array';
  const sizes = block
    ? ` It asks for ${size} bytes; the block ${block.name}, made at line ${block.line}, has ${block.bytes}.`
    : '';
  const isStale = block !== undefined && bareName(block.name) !== bareName(name) && block.name !== '(null)';
  return {
    id: 'partially-present',
    title: 'A data clause names more of an array than is on the GPU',
    severity: 'failure',
    certainty: 'likely',
    seen: [error, asked, block, evidence.first('faultSite')],
    cause: `The clause names a larger extent of ${name} than the block that is already on the device, or one that only overlaps it.${sizes}${isStale ? ' That block has another name, so its array was likely freed while still on the device.' : ''}`,
    fix: 'Give the same bounds as in the directive that first put it there, or map the whole array at first. If it is freed or allocated again, put `acc exit data delete` before that.',
    location: faultLocation(evidence),
  };
};

export const invalidContext: DoctorRule = (evidence) => {
  const [context, lost] = [evidence.message('invalid-context'), evidence.message('lost-thread')];
  if (!context && !lost) return null;
  const hasFlag = ({ words }: Fact<'build'>): boolean =>
    words.some((word) => /^-(?:mp|fopenmp)\b/.test(word));
  const link = linkLine(evidence);
  const isMissing = link
    ? !hasFlag(link) && (lost !== undefined || evidence.first('build', hasFlag) !== undefined)
    : lost !== undefined;
  const base = { severity: 'failure', seen: [context, lost, link] } as const;
  if (isMissing) {
    return {
      ...base,
      id: 'openmp-not-linked',
      title: '-mp is missing from the link line of an OpenMP and OpenACC program',
      certainty: 'likely',
      cause:
        "Linked without -mp, the compiler's runtime is not set up for OpenMP's threads, and they call CUDA with no context.",
      fix: 'Put `-mp` on the link line as well as on the compile lines, beside -acc, and link with the PGI or NVHPC compiler.',
    };
  }
  return {
    ...base,
    id: 'invalid-gpu-context',
    title: 'A thread called CUDA with no valid context',
    certainty: 'open',
    cause:
      'A thread that never chose a device made the call, or the device was shut down first. In an OpenMP and OpenACC program, a link line without -mp does this too.',
    fix: 'Check that the link line has `-mp` and -acc, and set the device in each thread that uses it (acc_set_device_num, cudaSetDevice).',
  };
};
