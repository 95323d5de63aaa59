/** One rank's part of a Detail. It is plain data, so it can be made in another thread. */
import type { Activity, Measure } from '../../model/detail.js';
import type { Rank } from '../../model/units.js';
import type { LaneData } from './lanes.js';
import type { CallPart } from './messages.js';
import type { PathData } from './paths.js';
import type { PieceData } from './pieces.js';

/** Why a part of the Detail is less than the whole run. notes.ts explains each. */
export type Shortfall =
  | 'unread-calls'
  | 'thinned-calls'
  | 'thinned-samples'
  | 'thinned-gpu'
  | 'events-cut'
  | 'arrows-cut'
  | 'threads-joined'
  | 'lanes-left-out'
  | 'names-left-out'
  | 'short-paths'
  | 'clocks-unknown';

export interface RankTimeline {
  lanes: LaneData[];
  activities: Activity[];
  /** Their segments count through the rank's lanes. */
  parts: CallPart[];
  /** One of Lateness for each segment of the threads that have their own lanes. */
  lateness: Uint8Array;
}

export interface RankDetail {
  rank: Rank;
  paths: PathData;
  /** The keys are rows of `paths`. */
  pathTimes: PieceData;
  /** For each bin, from 0 to 1; NaN where it was not measured. */
  heat: Partial<Record<Measure, Float32Array>>;
  timeline: RankTimeline | null;
  /** The keys are the rows that receive what it sent, and those that it fetched from. */
  traffic: Record<'sent' | 'fetched', { bytes: PieceData; messages: PieceData }>;
  shortfalls: Shortfall[];
}
