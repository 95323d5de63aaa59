/** Reads only those chunks of a timeline's calls that its close-ups need. */
import { countAtOrBelow } from '../../model/collections.js';
import type { CloseUps } from '../../model/profile.js';
import type { ChunkFile } from './chunks.js';
import type { TimelineReader } from './timeline.js';
import type { ChunkList, TimelineIndex } from './timeline-index.js';

const USUAL_CALL_BYTES = 16;

/** By chunk: 1 if it is wanted. A chunk's first call is timed from the last of the one before, so that comes with it. */
function chooseChunks({ bytes, end }: ChunkList, { anchors, callsASide, longNs }: CloseUps): Uint8Array {
  const isWanted = new Uint8Array(end.length);
  const want = (row: number): void => void isWanted.fill(1, Math.max(0, row - 1), row + 1);
  for (let row = 0; row < end.length; row++)
    if (row === end.length - 1 || (end[row] as number) - (end[row - 1] ?? 0) >= longNs) want(row);
  for (const anchor of anchors) {
    const middle = Math.min(end.length - 1, countAtOrBelow(end, anchor));
    want(middle);
    for (const direction of [-1, 1]) {
      let left = callsASide * USUAL_CALL_BYTES;
      for (let row = middle + direction; left > 0 && row >= 0 && row < end.length; row += direction) {
        want(row);
        left -= bytes[row] as number;
      }
    }
  }
  // Passing over less than half would save little, and cost the picture its exactness.
  return 2 * isWanted.reduce((count, each) => count + each, 0) > end.length ? isWanted.fill(1) : isWanted;
}

export function readCloseUps(
  file: ChunkFile,
  index: TimelineIndex,
  reader: TimelineReader,
  closeUps: CloseUps,
): void {
  const { calls, afterGaps } = reader.timeline;
  for (const [thread, lists] of index.threads) {
    const isWanted = chooseChunks(lists.calls, closeUps);
    for (const [row, offset] of lists.calls.offset.entries()) {
      if (!isWanted[row]) continue;
      if (row > 0 && !isWanted[row - 1]) afterGaps.add(calls.exit.length);
      reader.read(file.chunkAt(offset), thread);
    }
  }
}
