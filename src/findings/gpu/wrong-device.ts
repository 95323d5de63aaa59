/** A thread or a rank talks to another GPU than the one with its data. Every new thread starts on device 0. */
import type { GpuUser } from '../../analysis/gpu/summary.js';
import { groupBy, sumOf } from '../../model/collections.js';
import type { DeviceNumber, ThreadDevice } from '../../model/gpu.js';
import { rangesOf } from '../../model/ranges.js';
import type { Rank } from '../../model/units.js';
import { capitalise, describeRanks, inCode, plural } from '../../model/wording.js';
import type { Claim, Rule } from '../rule.js';
import { oneGpuEach } from './device-advice.js';

type Fault = Pick<
  Claim<'wrong-device', 'stray-thread'>,
  'variant' | 'title' | 'evidence' | 'fix' | 'location'
>;
type Amount = 'launches' | 'copies' | 'allocations' | 'contexts';

/** A process whose main thread gives all its work to one device, its home. */
interface Settled {
  user: GpuUser;
  rows: ThreadDevice[];
  home: DeviceNumber;
}

/** `homes` has the ranks that are at home on each UUID. */
type Check = (process: Settled, homes: Map<string | null, Settled[]>) => Fault | null;

const workOf = ({ launches, copies }: ThreadDevice): number => launches + copies;

function countOn(rows: readonly ThreadDevice[], device: DeviceNumber, amount: Amount): number {
  return sumOf(rows, (row) => (row.device === device ? row[amount] : 0));
}

/** Kernels decide it where there are any, as a copy is made by the device that has the memory. */
function settle(user: GpuUser): Settled[] {
  const rows = user.activity.threadDevices.rows;
  const ofMain = rows.filter((row) => row.thread === 0 && workOf(row) > 0);
  const launching = ofMain.filter(({ launches }) => launches > 0);
  const [home, other] = new Set((launching.length > 0 ? launching : ofMain).map(({ device }) => device));
  return home === undefined || other !== undefined ? [] : [{ user, rows, home }];
}

function uuidOf({ activity }: GpuUser, device: DeviceNumber): string | null {
  return activity.devices.rows.find(({ number }) => number === device)?.uuid ?? null;
}

const strayThread: Check = ({ user, rows, home }, homes) => {
  const strays = rows.filter((row) => row.device === 0 && row.thread && !row.hasChosen && workOf(row) > 0);
  const [worst] = strays.sort((a, b) => workOf(b) - workOf(a));
  if (home === 0 || worst === undefined) return null;
  const uuid = uuidOf(user, 0);
  const owner = uuid === null ? undefined : homes.get(uuid)?.find((other) => other.user.rank !== user.rank);
  const hasDataAtHome = countOn(rows, 0, 'allocations') === 0 && countOn(rows, home, 'allocations') > 0;
  if (owner === undefined && !hasDataAtHome) return null;
  const own = strays.filter(({ thread }) => thread === worst.thread);
  const [launches, copies] = [countOn(own, 0, 'launches'), countOn(own, 0, 'copies')];
  const work = [launches > 0 && plural(launches, 'kernel'), copies > 0 && plural(copies, 'copy', 'copies')];
  const whose = owner === undefined ? '' : `, which is rank ${owner.user.rank}'s`;
  return {
    title: 'A thread uses the wrong GPU',
    evidence: `thread ${worst.thread} sends ${work.filter(Boolean).join(' and ')} to device 0${whose}${inCode(worst.location).replace(/^ in/, ', from')}. Its main thread works on device ${home}${hasDataAtHome ? ', where all its data is' : ''}.`,
    fix: 'A new thread does not inherit the device. Call cudaSetDevice, acc_set_device_num or omp_set_default_device in every thread, inside the parallel region.',
    location: worst.location,
    variant: 'stray-thread',
  };
};

const dataElsewhere: Check = ({ rows, home }) => {
  const [allocation] = rows
    .filter(({ allocations }) => allocations > 0)
    .sort((a, b) => b.allocations - a.allocations);
  const launchesAtHome = countOn(rows, home, 'launches');
  const runsElsewhere = rows.some(({ device, launches }) => device !== home && launches > 0);
  if (
    allocation === undefined ||
    launchesAtHome === 0 ||
    runsElsewhere ||
    countOn(rows, home, 'allocations') > 0
  )
    return null;
  return {
    title: 'Kernels run on another GPU than their data',
    evidence: `device ${home} runs ${plural(launchesAtHome, 'kernel')}, but has none of the process's memory. That is allocated on device ${allocation.device}${inCode(allocation.location)}.`,
    fix: 'Choose the device once, before the first allocation.',
    location: allocation.location,
  };
};

/** A process that opens other devices as well does so on purpose, as for access between peers. */
const strayContext: Check = ({ rows, home }) => {
  const context = rows.find(({ device, contexts }) => device === 0 && contexts > 0);
  const isOnPurpose = rows.some((row) => (row.device === 0 ? workOf(row) > 0 : row.device !== home));
  if (home === 0 || context === undefined || isOnPurpose) return null;
  const maker = context.thread ? `thread ${context.thread}` : 'a call';
  return {
    title: 'A stray context on GPU 0',
    evidence: `the work is on device ${home}, but ${maker}${inCode(context.location)} makes a context on device 0 and gives it none. That takes start-up time and memory there, and fails where GPUs are exclusive.`,
    fix: 'Choose the device before the first CUDA call of each thread; with a GPU-aware MPI, before MPI_Init.',
    location: context.location,
  };
};

export const wrongDevice: Rule<'wrong-device', 'stray-thread'> = (facts) => {
  const processes = facts.gpu.users.flatMap(settle);
  const homes = groupBy(processes, ({ user, home }) => uuidOf(user, home));
  for (const check of [strayThread, dataElsewhere, strayContext]) {
    const faults = processes.flatMap((process) => {
      const fault = check(process, homes);
      return fault === null ? [] : [{ fault, user: process.user }];
    });
    const [first] = faults;
    if (first === undefined) continue;
    const { fault, user } = first;
    const culpritRanks: Rank[] = [...new Set(faults.flatMap(({ user }) => user.rank ?? []))];
    const others = culpritRanks.filter((rank) => rank !== user.rank);
    const alike = others.length > 0 ? ` The same holds for ${describeRanks(rangesOf(others))}.` : '';
    const isJob = facts.job.foundRanks > 1;
    const hiding = ` Or have the program use device 0, and let each rank see only its own GPU: ${oneGpuEach(facts.job.run, user.activity.devices.size || 1)}`;
    return [
      {
        ...fault,
        id: 'wrong-device',
        evidence: capitalise(`${isJob ? `On rank ${user.rank}, ` : ''}${fault.evidence}${alike}`),
        fix: isJob && user.activity.devices.size > 1 ? `${fault.fix}${hiding}` : fault.fix,
        recoverableSeconds: null,
        culpritRanks,
      },
    ];
  }
  return [];
};
