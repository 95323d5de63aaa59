/** The `loops` and `loopCoverage` of the report. */
import type { Result } from '../../analysis/result.js';
import { longestStride } from '../../findings/loops/traffic.js';
import { judgeLoops, type LoopVerdict } from '../../findings/loops/verdict.js';
import { sumOf } from '../../model/collections.js';
import { toSeconds } from '../../model/units.js';
import type { Report } from '../schema.js';

function levelHolding({ loop: { footprintBytes }, model }: LoopVerdict): string | null {
  if (footprintBytes === null || model === null) return null;
  const { cacheBytes, processor } = model.node;
  const cache = processor.caches[cacheBytes.findIndex((bytes) => footprintBytes <= bytes)];
  return cache ? `L${cache.level}` : 'memory';
}

const rounded = (value: number | null | undefined): number | null =>
  typeof value === 'number' ? Math.round(value) : null;

export function describeLoops({ summary }: Result): Pick<Report, 'loops' | 'loopCoverage'> {
  const widths = new Map(
    summary.ranks.map(({ rank, placement }) => [rank, placement.machine.processor?.vectorBits]),
  );
  const loops = judgeLoops(summary).map((verdict): Report['loops'][number] => {
    const { loop, limit, savedShare } = verdict;
    const classified = loop.unclassified === null;
    const isIndirect = loop.accesses.some(({ pattern }) => pattern === 'indirect');
    return {
      location: loop.location,
      module: loop.module,
      firstLine: loop.firstLine,
      lastLine: loop.lastLine,
      seconds: toSeconds(loop.ns),
      vectorBits: loop.vectorBits,
      processorVectorBits: widths.get(loop.measuredRank) ?? null,
      strideBytes: longestStride(loop.accesses) || null,
      hasIndirectAccess: isIndirect || (classified ? false : null),
      footprintBytes: rounded(loop.footprintBytes),
      fitsIn: levelHolding(verdict),
      tripCount: rounded(loop.tripCount),
      iterationsPerSecond: rounded(loop.rate?.iterationsPerSecond),
      bytesPerSecond: rounded(loop.rate?.bytesPerSecond),
      classified,
      limit,
      speedUp: savedShare > 0 && savedShare < 1 ? 1 / (1 - savedShare) : null,
    };
  });
  const { sampledNs, decodedNs, inLoopsNs } = summary.loops;
  const classifiedNs = sumOf(summary.loops.loops.values(), ({ unclassified, ns }) =>
    unclassified === null ? ns : 0,
  );
  const ifDecoded = (ns: number): number | null => (decodedNs > 0 ? toSeconds(ns) : null);
  return {
    loops,
    loopCoverage: {
      sampledSeconds: ifDecoded(sampledNs),
      inLoopsSeconds: ifDecoded(inLoopsNs),
      classifiedSeconds: ifDecoded(classifiedNs),
    },
  };
}
