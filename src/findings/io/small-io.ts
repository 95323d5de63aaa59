/** Data is read or written a few bytes at a time, so the calls cost more than the bytes. */
import { fileLibraryOf } from '../../analysis/io/calls.js';
import { describeBytes, describeNs } from '../../model/wording.js';
import type { Rule } from '../rule.js';
import { predicted } from '../waste.js';
import { findWastes, READ_CALL, type SmallCause } from './causes.js';
import { type IoLoss, weighIo } from './shared.js';

type Loss = IoLoss<SmallCause>;

/** Two significant digits, as it is an estimate. */
function describeCalls(count: number): string {
  return Number(count.toPrecision(2)).toLocaleString('en-US', { maximumFractionDigits: 0 });
}

/** A library may read a block to write one value in it, so its entry says more than its system calls. */
function isReading({ cause, data, entry }: Loss): boolean {
  return data === null || cause === 'small-items' ? READ_CALL.test(entry ?? '') : data.operation === 'read';
}

function describeLoss(loss: Loss): string {
  const { who, ns, where, cause, data, files } = loss;
  const doing = `${who} spends ${describeNs(ns)}${where} ${isReading(loss) ? 'reading' : 'writing'} ${files}`;
  if (cause === 'small-items' || data === null)
    return `${doing} a few values at a time. Most of that is in the I/O library, which is called for each.`;
  const { moved, requestBytes, sizeBytes } = data;
  if (cause === 'rereads')
    return `${doing} at scattered places. Each read fills a whole buffer, so ${describeBytes(moved?.bytes ?? 0)} are read from a file of ${describeBytes(sizeBytes ?? 0)}.`;
  const calls = moved === null ? '' : `about ${describeCalls(moved.bytes / requestBytes)} `;
  return `${doing}, in ${calls}system calls of ${describeBytes(Math.round(requestBytes))}.`;
}

function adviseOnWrites({ language, entry, path }: Loss): string {
  if (path === '(stderr)') return 'Standard error has no buffer. Print less often, or to a file of its own.';
  if (path === '(stdout)' || path === '(terminal)')
    return 'Print less often, or to a file of its own, with no flush after each line.';
  if (language === 'Fortran')
    return 'Write whole arrays in one WRITE, with no FLUSH after each. For direct access, use long records or access="stream".';
  if (language === 'Python')
    return 'Let the file fill its buffer: no flush() or seek() after each item, no buffering=0 and no os.write.';
  if (/^_*(libc_)?p?write/.test(entry ?? ''))
    return 'Gather the values in an array and write it in one call, or use fwrite, which has a buffer.';
  if (language === 'C++' && /^std::/.test(entry ?? ''))
    return "Write '\\n' in place of std::endl, and flush only when the file must be up to date.";
  if (language === 'C' || language === 'C++')
    return 'Let stdio fill its buffer: no fflush or fseek after each item, and no _IONBF or _IOLBF.';
  return 'Gather the data in memory and write it in large pieces, with no flush after each item.';
}

function advise(loss: Loss): string {
  const { cause, entry, language } = loss;
  const verb = isReading(loss) ? 'read' : 'write';
  if (fileLibraryOf(entry) !== null)
    return verb === 'read'
      ? 'Read a large slab in each call, and take the values from that array.'
      : "Gather the values in memory and write large slabs in each call, use chunks of about 1 MB, and don't flush the file after each.";
  if (cause === 'rereads') return 'Read the file into an array once, and take the values from there.';
  if (cause === 'small-items' || verb === 'read')
    return language === 'Fortran'
      ? `Give one ${verb.toUpperCase()} statement a whole contiguous array, as in ${verb}(u) a, with no loop or implied DO.`
      : `${verb === 'read' ? 'Read' : 'Write'} a whole array, or at least some kilobytes, in each call.`;
  return adviseOnWrites(loss);
}

export const smallIo: Rule<'small-io'> = (facts) => {
  const wastes = findWastes(facts.summary.ranks, ['small-requests', 'small-items', 'rereads']);
  const loss = weighIo<SmallCause>(facts, wastes);
  if (loss === null) return [];
  const prediction = predicted('the bytes still have to be moved, but in few calls');
  return [
    {
      id: 'small-io',
      title: `${isReading(loss) ? 'Input is read' : 'Output is written'} in small pieces`,
      evidence: [describeLoss(loss), ...loss.others, prediction].join('\n'),
      fix: advise(loss),
      ...loss.claim,
    },
  ];
};
