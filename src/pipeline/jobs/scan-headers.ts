/** The header scan: finds which process each file is, and the addresses that need names. */

import { describeFileError } from '../../model/errors.js';
import { kernelSymbols } from '../../model/gpu-profile.js';
import type { ProcessInfo } from '../../model/process.js';
import { NewerFormat } from '../../sources/recording/chunks.js';
import { Damage } from '../../sources/recording/format.js';
import { scanHeader } from '../../sources/recording/process-file.js';
import { hotCodeOf, mergeHotCode } from '../hot-code.js';
import { addWanted, nothingWanted, type WantedNames } from '../name-table.js';

export interface Unreadable {
  why: string;
  /** The fault is the system's or this version's, and not the file's. */
  mayPass: boolean;
  /** For a file in a newer format. */
  refusal: string | null;
}

export interface ScannedFiles {
  /** By file. */
  files: (ProcessInfo | Unreadable)[];
  wanted: WantedNames;
}

function unreadable(error: unknown): Unreadable {
  if (error instanceof NewerFormat)
    return { why: 'it is corrupt, or from a newer ranklens', mayPass: true, refusal: error.message };
  const isDamage = error instanceof Damage;
  return { why: isDamage ? error.message : describeFileError(error), mayPass: !isDamage, refusal: null };
}

export function scanFiles(_: null, paths: readonly string[]): ScannedFiles {
  const wanted = nothingWanted();
  const files = paths.map((path) => {
    try {
      const { info, frames, gpu, loopSamples } = scanHeader(path);
      addWanted(wanted, frames, kernelSymbols(gpu));
      mergeHotCode(wanted.hot, hotCodeOf(loopSamples));
      return info;
    } catch (error) {
      return unreadable(error);
    }
  });
  return { files, wanted };
}
