/** Each rank's resident memory over time, under its limit. */
import { maxOf, minOf } from '../../../src/model/collections.js';
import { describeBytes } from '../../../src/model/wording.js';
import type { PageCurve, PageMemory } from '../../../src/output/memory/page.js';
import { roundStep } from '../chart/axes.js';

const PLOT = { left: 72, top: 24, width: 470, height: 280 };
/** A limit that is more times the peak than this would flatten the curves, and is only named. */
const MAX_HEADROOM = 4;

function ticksOf(low: number, high: number): number[] {
  const step = roundStep((high - low) / 6);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
}

function limitLines({ limit }: PageMemory): { bytes: number; label: string }[] {
  if (limit === null) return [];
  const { bytes, sharedByRanks: ranks } = limit;
  if (ranks === 1) return [{ bytes, label: `limit: ${describeBytes(bytes)}` }];
  return [
    { bytes: bytes / ranks, label: `a rank's share of the limit: ${describeBytes(bytes / ranks)}` },
    { bytes, label: `limit for ${ranks} ranks: ${describeBytes(bytes)}` },
  ];
}

export function Curves({ memory, isMarked }: { memory: PageMemory; isMarked: (rank: number) => boolean }) {
  const { curves } = memory;
  const peak = Math.max(
    1,
    maxOf(curves, ({ bytes }) => maxOf(bytes, Number)),
  );
  const limits = limitLines(memory);
  const drawn = limits.filter(({ bytes }) => bytes <= MAX_HEADROOM * peak);
  const top =
    1.05 *
    Math.max(
      peak,
      maxOf(drawn, ({ bytes }) => bytes),
    );
  const start = minOf(curves, ({ seconds }) => seconds[0] ?? 0);
  const end = Math.max(
    start + 1e-3,
    maxOf(curves, ({ seconds }) => seconds.at(-1) ?? 0),
  );
  const bottom = PLOT.top + PLOT.height;
  const x = (seconds: number): number => PLOT.left + (PLOT.width * (seconds - start)) / (end - start);
  const y = (bytes: number): number => bottom - (PLOT.height * bytes) / top;
  const points = ({ seconds, bytes }: PageCurve): string =>
    seconds.map((time, at) => `${x(time).toFixed(1)},${y(bytes[at] ?? 0).toFixed(1)}`).join(' ');

  return (
    <svg
      viewBox={`0 0 ${PLOT.left + PLOT.width + 24} ${bottom + 48}`}
      role="img"
      aria-label="Resident memory over time"
    >
      {ticksOf(0, top).map((bytes) => (
        <g key={bytes}>
          <path class="grid" d={`M${PLOT.left} ${y(bytes)}h${PLOT.width}`} />
          <text x={PLOT.left - 8} y={y(bytes) + 4} text-anchor="end">
            {describeBytes(bytes).replace('.0 ', ' ')}
          </text>
        </g>
      ))}
      {ticksOf(start, end).map((seconds) => (
        <text key={seconds} x={x(seconds)} y={bottom + 20} text-anchor="middle">
          {Number(seconds.toPrecision(9))}
        </text>
      ))}
      <text x={PLOT.left + PLOT.width / 2} y={bottom + 42} text-anchor="middle">
        Time since the run began (s)
      </text>
      {drawn.map(({ bytes, label }) => (
        <g key={label} class="limit">
          <path d={`M${PLOT.left} ${y(bytes)}h${PLOT.width}`} />
          <text x={PLOT.left + 6} y={y(bytes) - 6}>
            {label}
          </text>
        </g>
      ))}
      {drawn.length === 0 && limits[0] && (
        <text class="limit" x={PLOT.left + 6} y={PLOT.top - 10}>
          ↑ {limits[0].label}
        </text>
      )}
      {curves
        .toSorted((a, b) => Number(isMarked(a.rank)) - Number(isMarked(b.rank)))
        .map((curve) => (
          <polyline key={curve.rank} class={isMarked(curve.rank) ? 'marked' : ''} points={points(curve)}>
            <title>{`Rank ${curve.rank}: at most ${describeBytes(maxOf(curve.bytes, Number))}`}</title>
          </polyline>
        ))}
    </svg>
  );
}
