/** Arrays go to the GPU and back at each kernel, by what the compiler said it generated or the runtime said it did. */
import { groupBy, maxOf, sumOf } from '../../../model/collections.js';
import { describeBytes, describeList, plural } from '../../../model/wording.js';
import { KEEP_DATA_ON_GPU, REPEATED_TRANSFERS } from '../../gpu/repeated-transfers.js';
import type { DoctorRule } from '../problem.js';
import { KERNEL, locate, regionOf } from './remarks.js';

const DATA_CLAUSE =
  /^Generating (implicit )?(enter data |declare )?(?:present_or_|p)?(copy(?:in|out)?|create|present)\((.*)\)/;
/** Smaller copies are of scalars and descriptors. */
const MIN_ARRAY_BYTES = 2 ** 14;

/** `a(1:n,:),b[:n],x` gives a and b: x is a scalar. */
function arraysIn(list: string): string[] {
  let depth = 0;
  const outer = [...list].filter((character) => {
    const wasOutside = depth === 0;
    depth += Number('(['.includes(character)) - Number(')]'.includes(character));
    return wasOutside;
  });
  return outer
    .join('')
    .split(',')
    .flatMap((item) => (/[([]$/.test(item) ? [item.replace(/[([]/g, '')] : []));
}

/**
 * A clause moves its arrays at each launch when the compiler added it, or when it is on the kernel's own line. Any
 * other is a data region, and one in another function may hold any array under another name.
 */
export const implicitCopies: DoctorRule = (evidence) => {
  if (
    evidence.first('build', ({ words }) =>
      words.some((word) => /^-(?:ta|gpu).*(?:managed|unified)/.test(word)),
    )
  )
    return null;
  const remarks = evidence.all('remark');
  const kernels = new Set(remarks.filter(({ text }) => KERNEL.test(text)).map(regionOf));
  const clauses = remarks.flatMap((remark) => {
    const [, implicit, unstructured, verb, list = ''] = DATA_CLAUSE.exec(remark.text) ?? [];
    const moves =
      verb?.startsWith('copy') && !unstructured && (implicit !== undefined || kernels.has(regionOf(remark)));
    const holds = !moves && (verb === 'present' || !kernels.has(regionOf(remark)));
    return arraysIn(list).map((array) => ({ remark, array, moves, holds, implicit }));
  });
  const holders = clauses.filter(({ holds }) => holds);
  const [held, holding] = [
    new Set(holders.map(({ array }) => array)),
    new Set(holders.map(({ remark }) => remark.function)),
  ];
  const moved = clauses.filter(
    ({ remark, array, moves }) =>
      moves && !held.has(array) && holding.size <= Number(holding.has(remark.function)),
  );
  const repeated = [...groupBy(moved, ({ array }) => array).values()].filter(
    (uses) => new Set(uses.map(({ remark }) => regionOf(remark))).size > 1,
  );
  const culprits = repeated.flat().sort((a, b) => a.remark.order - b.remark.order);
  if (culprits[0] === undefined) return null;
  const arrays = [...new Set(culprits.map(({ array }) => array))].sort();
  const regions = groupBy(culprits, ({ remark }) => regionOf(remark));
  const lines = [...regions.values()].map(([first]) => String(first?.remark.line));
  const distinct = [...groupBy(culprits, ({ remark }) => regionOf(remark) + remark.text).values()].map(
    ([first]) => first?.remark,
  );
  return {
    ...REPEATED_TRANSFERS,
    severity: 'slowdown',
    certainty: 'likely',
    seen: distinct,
    cause: `The compute regions at lines ${describeList(lines, 6)} each copy ${describeList(arrays, 6)} to or from the GPU${culprits[0].implicit ? ' implicitly' : ''}, every time that they run. No data region in this output keeps them there.`,
    fix: `${KEEP_DATA_ON_GPU} Here: \`acc data copy(${arrays.slice(0, 6).join(', ')})\`, with create for any that the host never reads.`,
    location: locate(evidence, culprits[0].remark),
  };
};

export const notifiedCopies: DoctorRule = (evidence) => {
  const events = evidence.all('accEvent');
  const launches = maxOf(events, ({ action, count }) => (action === 'launch' ? count : 0));
  const recurring = events.filter(
    ({ bytes, count }) => (bytes ?? 0) >= MIN_ARRAY_BYTES && count >= Math.max(2, launches / 2),
  );
  const [worst] = recurring.sort((a, b) => b.count * (b.bytes ?? 0) - a.count * (a.bytes ?? 0));
  const isBothWays = new Set(recurring.map(({ action }) => action)).size > 1;
  if (worst === undefined || !(isBothWays || worst.count >= 5)) return null;
  const names = [...new Set(recurring.flatMap(({ variable }) => variable ?? []))];
  const bytes = describeBytes(sumOf(recurring, (event) => event.count * (event.bytes ?? 0)));
  return {
    ...REPEATED_TRANSFERS,
    severity: 'slowdown',
    certainty: 'likely',
    seen: recurring.slice(0, 4),
    cause: `Between kernel launches, the runtime copies ${describeList(names) || 'the same arrays'} again and again: ${plural(
      sumOf(recurring, ({ count }) => count),
      'time',
    )}, and at least ${bytes}.`,
    fix: KEEP_DATA_ON_GPU,
    location: { function: worst.function, file: worst.file, line: worst.line },
  };
};
