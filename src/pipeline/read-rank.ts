import { nameProfile } from '../analysis/named-profile.js';
import { type SelectedProfile, type Selection, select } from '../analysis/selection.js';
import type { Names } from '../model/names.js';
import type { ProcessInfo } from '../model/process.js';
import type { Rank } from '../model/units.js';
import type { Depth } from '../sources/recording/measurements.js';
import { readOutlined } from '../sources/recording/process-file.js';
import type { TimelineIndex } from '../sources/recording/timeline-index.js';

export interface Reading {
  names: Names;
  /** Of the run. */
  startEpochNs: bigint;
  selection: Selection;
  depth: Depth;
}

export function readProcess(
  outline: ProcessInfo,
  rank: Rank,
  { names, startEpochNs, selection, depth }: Reading,
): { profile: SelectedProfile; index: TimelineIndex } {
  const { profile, index } = readOutlined(outline, depth);
  const offset = Number(outline.startEpochNs - startEpochNs);
  return { profile: select(nameProfile(profile, names, rank, offset), selection), index };
}
