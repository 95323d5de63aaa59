/** The view of hot loops. */
import { LIMIT_WORDS } from '../../model/loop-limits.js';
import { describeLine, describeShare } from '../../model/wording.js';
import type { Report } from '../schema.js';
import {
  asBytes,
  asSeconds,
  type Column,
  LOCATION_FIELDS,
  type Table,
  tableOf,
  type View,
} from '../views/table.js';

type Row = Report['loops'][number];

function titleOf({
  loops,
  loopCoverage: { sampledSeconds, inLoopsSeconds, classifiedSeconds },
}: Report): string {
  const share = (seconds: number | null): string => describeShare((seconds ?? 0) / (sampledSeconds || 1));
  const bits = loops[0]?.processorVectorBits;
  const widest = bits ? `; the processor has ${bits}-bit vectors` : '';
  return `Loops: ${share(inLoopsSeconds)} of the CPU time outside MPI, and ${share(classifiedSeconds)} classified${widest}`;
}

function describePlace({ location, module, firstLine, lastLine }: Row): string {
  const isRange = location.file !== null && firstLine !== null && lastLine !== null && firstLine < lastLine;
  const lines = isRange
    ? `${describeLine({ ...location, line: firstLine })}-${lastLine}`
    : describeLine(location);
  return `${location.function} ${lines || module}`;
}

function loopsTable(report: Report): Table {
  const field = (name: keyof Row): Column<Row> => ({
    field: name,
    value: (row) => (typeof row[name] === 'boolean' ? Number(row[name]) : (row[name] as number | null)),
  });
  const heading = {
    title: titleOf(report),
    whenEmpty:
      report.loopCoverage.sampledSeconds === null
        ? 'Loops were not measured. That needs a recording, and its binaries when it is first reported: see --binary.'
        : 'No loop has enough of the time.',
  };
  return tableOf(heading, report.loops, [
    field('module'),
    ...LOCATION_FIELDS,
    field('firstLine'),
    field('lastLine'),
    { ...field('seconds'), title: 'seconds', format: asSeconds },
    { ...field('vectorBits'), title: 'vector', format: (bits) => (bits === 0 ? 'scalar' : String(bits)) },
    field('processorVectorBits'),
    { ...field('strideBytes'), title: 'stride', format: asBytes },
    field('hasIndirectAccess'),
    { ...field('footprintBytes'), title: 'footprint', format: asBytes },
    { ...field('fitsIn'), title: 'in' },
    field('tripCount'),
    field('iterationsPerSecond'),
    { ...field('bytesPerSecond'), title: 'GB/s', format: (rate) => (rate / 1e9).toFixed(1) },
    field('classified'),
    field('limit'),
    field('speedUp'),
    {
      title: 'limit',
      value: ({ limit, classified }) =>
        limit ? LIMIT_WORDS[limit].label : classified ? null : 'unclassified',
    },
    { title: 'loop', value: describePlace },
  ]);
}

export const LOOP_VIEWS = {
  loops: { help: 'each hot loop: its vectors, strides, footprint, and what limits it', table: loopsTable },
} satisfies Record<string, View>;
