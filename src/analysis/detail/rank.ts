/** Works out one recorded rank's detail. */
import { LANE_STATES } from '../../model/detail.js';
import type { Rank } from '../../model/units.js';
import { baseName } from '../../model/wording.js';
import type { SelectedProfile } from '../selection.js';
import { busyShares, Device, deviceTracks, deviceWork } from './gpu.js';
import { type CutLane, cutLanes } from './lanes.js';
import { PartLister } from './messages.js';
import { addPathTimes, PathTable } from './paths.js';
import { loosely, Pieces } from './pieces.js';
import { type DetailPlan, laneBudget, ProcessClock, rowBudget } from './plan.js';
import type { RankDetail, RankTimeline, Shortfall } from './rank-detail.js';
import { commonSpans, pickSteps, threadEvents, wholeSpans } from './thread-events.js';
import { callsMpi, programThreads, type ThreadRows } from './thread-rows.js';
import { addTimes, emptyTimes, joinedTrack, ThreadHeat } from './thread-times.js';
import { Activities, type Track } from './track.js';
import { addTraffic, TrafficPieces } from './traffic.js';

/** Those that call MPI come first, then the busiest. One of `lanes` is kept for the rest, if there are any. */
function threadsWithLanes(threads: readonly ThreadRows[], lanes: number): Set<ThreadRows> {
  const ranked = threads.toSorted(
    (a, b) => Number(callsMpi(b)) - Number(callsMpi(a)) || b.thread.cpuNs - a.thread.cpuNs,
  );
  return new Set(threads.length <= lanes ? threads : ranked.slice(0, Math.max(0, lanes - 1)));
}

class RankDetailer {
  readonly shortfalls = new Set<Shortfall>();
  private readonly activities = new Activities();
  private readonly threadHeat: ThreadHeat;
  private readonly threads: ThreadRows[];
  private readonly devices: Device[];

  constructor(
    private readonly processes: readonly { profile: SelectedProfile; clock: ProcessClock }[],
    private readonly rank: Rank,
    private readonly plan: DetailPlan,
  ) {
    const { axis } = plan;
    this.threadHeat = new ThreadHeat(axis);
    this.threads = processes.flatMap(({ profile, clock }) => programThreads(profile, clock, axis));
    this.devices = processes
      .flatMap(({ profile, clock }) => deviceWork(profile, clock, axis, this.activities))
      .map((work) => new Device(work, this.activities, axis));
    for (const { allCallsUntil, allSamplesUntil, profile } of this.threads) {
      if (allCallsUntil < profile.span.end && profile.sites.length > 0) this.shortfalls.add('thinned-calls');
      else if (profile.timeline.afterGaps.size > 0) this.shortfalls.add('unread-calls');
      if (allSamplesUntil < profile.span.end) this.shortfalls.add('thinned-samples');
      if (profile.gpu.losses.wholeUntil < profile.span.end) this.shortfalls.add('thinned-gpu');
    }
  }

  overTime(): Pick<RankDetail, 'heat' | 'timeline'> {
    const lanes = laneBudget(this.plan, this.rank, 'lanes');
    if (lanes === 0) for (const rows of this.threads) this.threadHeat.add(rows);
    const timeline = lanes === 0 ? null : this.timeline(lanes);
    return { heat: { ...this.threadHeat.shares(), ...busyShares(this.devices, this.plan.axis) }, timeline };
  }

  private threadTrack(rows: ThreadRows): Track {
    const { thread, profile, life } = rows;
    const times = this.threadHeat.add(rows);
    const steps = pickSteps(rows, laneBudget(this.plan, this.rank, 'segments'), this.plan);
    if (!steps.isAll) this.shortfalls.add('events-cut');
    return {
      kind: 'thread',
      name: `${this.processes.length === 1 ? '' : `${baseName(profile.info.program)} `}thread ${thread.number}`,
      life,
      times: LANE_STATES.thread.map((state) => times[state]),
      events: threadEvents(rows, steps.picked, this.activities),
      whole: commonSpans(wholeSpans(rows), steps.spans),
    };
  }

  private timeline(mostLanes: number): RankTimeline {
    const { plan, rank, activities, shortfalls } = this;
    const forGpus = mostLanes - Math.min(this.threads.length, Math.ceil(mostLanes / 2));
    if (this.devices.length > forGpus) shortfalls.add('lanes-left-out');
    const gpuTracks = deviceTracks(this.devices, forGpus);

    const shown = threadsWithLanes(this.threads, mostLanes - gpuTracks.length);
    const own = this.threads.filter((rows) => shown.has(rows));
    const tracks = own.map((rows) => this.threadTrack(rows));
    const rest = this.threads.filter((rows) => !shown.has(rows));
    if (rest.length > 0) {
      const sum = emptyTimes(plan.axis);
      for (const rows of rest) addTimes(sum, this.threadHeat.add(rows));
      tracks.push(joinedTrack(rest, sum));
      shortfalls.add('threads-joined');
    }

    const cut = cutLanes(
      [...tracks, ...gpuTracks],
      activities.list,
      laneBudget(plan, rank, 'segments'),
      plan,
    );
    const lister = new PartLister(laneBudget(plan, rank, 'messageEnds'));
    for (const [index, rows] of own.entries()) lister.addLane(rows, (cut[index] as CutLane).calls);
    if (!lister.hasAllArrows) shortfalls.add('arrows-cut');
    return {
      lanes: cut.map(({ lane }) => lane),
      activities: activities.list,
      parts: lister.parts,
      lateness: Uint8Array.from(lister.lateness),
    };
  }
}

/** `profiles` are all of the rank's processes, and the rank is one of the plan's. */
export function detailOfRank(profiles: readonly SelectedProfile[], rank: Rank, plan: DetailPlan): RankDetail {
  const processes = profiles.map((profile) => ({
    profile,
    clock: new ProcessClock(plan.clocks, profile.info.host, profile.offset),
  }));
  const paths = new PathTable();
  const pathTimes = new Pieces();
  const traffic = { sent: new TrafficPieces(), fetched: new TrafficPieces() };
  for (const { profile, clock } of processes) {
    addPathTimes(paths, pathTimes, profile, plan, clock);
    addTraffic(traffic, profile, plan, clock);
  }
  const detailer = new RankDetailer(processes, rank, plan);
  const trafficCells = rowBudget(plan, 'trafficCells');
  return {
    rank,
    paths: paths.data,
    pathTimes: loosely(pathTimes, rowBudget(plan, 'pathCells')).data(),
    ...detailer.overTime(),
    traffic: { sent: traffic.sent.data(trafficCells), fetched: traffic.fetched.data(trafficCells) },
    shortfalls: [...detailer.shortfalls],
  };
}
