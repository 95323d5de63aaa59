/** Live runs, held only to what load can't change: paths, lines, bytes and request sizes. Seconds are bench/file-time.ts's. */
import { describe, expect, it } from 'vitest';
import { sumOf } from '../../src/model/collections.js';
import { RUNS_ALL } from '../support/needs.js';
import { canRun, LAYERS, measure } from './layers.js';

/** Enough that some tens of samples fall in each file's calls. */
const BLOCKS = 1200;

/** HDF5 adds its own bytes. A file that has gone or was written over has no size to go by. */
const tolerance = (name: string): number => (/^(step|scratch|checkpoint)/.test(name) ? 0.3 : 0.02);

/** Ranks that yield their CPU to each other are sampled unevenly, and their files then share the count by samples. */
const UNEVEN_TOLERANCE = 0.6;

for (const layer of LAYERS.filter(({ isSlow }) => RUNS_ALL || !isSlow)) {
  describe.skipIf(!canRun(layer))(layer.name, () => {
    it('gives each file its bytes, and a line of the program', async () => {
      const files = await measure(layer, BLOCKS, ['--rate', '1000']);
      expect(files).not.toEqual([]);
      const written = sumOf(files, ({ reported }) => reported?.bytesWritten ?? 0);
      if (layer.mpi) expect(written / sumOf(files, ({ bytesWritten }) => bytesWritten)).toBeCloseTo(1, 1);
      for (const { name, bytesRead, bytesWritten, reported } of files) {
        expect(reported?.location.file, name).toContain(layer.source);
        expect(Math.abs((reported?.bytesWritten ?? 0) / bytesWritten - 1), name).toBeLessThan(
          layer.mpi && !reported?.bytesAreExact ? UNEVEN_TOLERANCE : tolerance(name),
        );
        // A rank that yields after each read may never be running at a kernel tick. Its reads are then not measured.
        if (layer.mpi && reported?.bytesRead === null) continue;
        if (bytesRead === 0) expect(reported?.bytesRead ?? 0, name).toBeLessThan(bytesWritten / 100);
        else expect(Math.abs((reported?.bytesRead ?? 0) / bytesRead - 1), name).toBeLessThan(0.02);
      }
    });
  });
}
