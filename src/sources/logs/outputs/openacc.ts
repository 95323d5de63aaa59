/** The NVIDIA and PGI compilers' -Minfo, and their runtime's PGI_ACC_NOTIFY lines and present tables. */
import type { AccEvent } from '../../../model/facts.js';
import { type LinePattern, numberOrNull } from '../line-pattern.js';

/** A remark with no line number belongs to a numbered one at most this many lines above. */
const REMARK_REACH = 12;
const MAX_COPIES_BETWEEN_LAUNCHES = 10_000;

function remarkPatterns(): LinePattern[] {
  let place = { function: null as string | null, line: 0 };
  let lastSeenAt = Number.NEGATIVE_INFINITY;
  return [
    {
      pattern: /^(?<name>[A-Za-z_][\w:<>~*&(), ]{0,200}):$/,
      read: ({ name = '' }) => {
        place = { function: name, line: 0 };
      },
    },
    {
      pattern:
        /^(?:(?<number>\d+), )?(?<text>(?:Generating |Loop (?:is|carried|not|without|run) |Complex loop |Accelerator (?:\w+ )?(?:kernel|restriction|region)|Scalar last value|Parallelization (?:would|requires)|(?:Inner s|S)equential loop|!\$acc |#pragma acc ).*)/,
      read: ({ number, text = '' }, line) => {
        if (number !== undefined) place = { ...place, line: Number(number) };
        else if (line.line - lastSeenAt > REMARK_REACH) return;
        lastSeenAt = line.line;
        line.addInPlace('remark', { ...place, text });
      },
    },
  ];
}

function product(dimensions: string | undefined): number {
  return dimensions?.split('x').reduce((all, each) => all * Number(each), 1) ?? Number.NaN;
}

function notifyPatterns(): LinePattern[] {
  // The runtime prints a line for each piece of a large array.
  const copied = new Set<string>();
  return [
    {
      pattern: /(?<action>upload|download|launch) CUDA (?:data|kernel) +file=(?<fields>.*)/,
      read: ({ action, fields }, line) => {
        const field = Object.fromEntries(`file=${fields}`.split(/\s+/).map((pair) => pair.split('=', 2)));
        const event: AccEvent = {
          action: action as AccEvent['action'],
          file: field.file,
          function: field.function ?? '',
          line: Number(field.line) || 0,
          device: numberOrNull(field.device),
          variable: field.variable ?? null,
          bytes: numberOrNull(field.bytes),
          threads: product(field.grid) * product(field.block) || null,
        };
        const key = [action, event.file, event.line, event.device, event.variable].join();
        if (action === 'launch' || copied.size === MAX_COPIES_BETWEEN_LAUNCHES) copied.clear();
        if (!copied.has(key))
          line.evidence.add(
            'accEvent',
            event,
            line.origin,
            action === 'launch' ? `${key} ${event.threads}` : key,
          );
        if (action !== 'launch') copied.add(key);
      },
    },
  ];
}

function presentTablePatterns(): LinePattern[] {
  let device: number | null = null;
  return [
    {
      pattern:
        /Present table dump for device\[(?<number>\d+)\]:(?:.*? GPU (?<gpu>\d+))?(?:.*threadid=(?<thread>\d+))?/,
      read: ({ number, gpu, thread }, line) => {
        device = Number(number);
        line.add('presentTable', { device, gpu: numberOrNull(gpu), thread: numberOrNull(thread) });
      },
    },
    {
      pattern:
        /host:(?<host>0x[\da-f]+) device:\S+ size:(?<size>\d+) presentcount:\S+ line:(?<at>-?\d+) name:(?<name>.*)/,
      read: ({ host, size, at, name = '' }, line) =>
        line.add('presentBlock', {
          device,
          host: Number(host),
          bytes: Number(size),
          line: numberOrNull(at),
          name,
        }),
    },
  ];
}

/** One line in older releases, three in newer ones. */
const FAULT_SITE_PATTERNS: LinePattern[] = [
  {
    pattern: /^file:(?<file>\S+) (?<name>\S+) line:(?<at>\d+)$/,
    read: ({ file = '', name = null, at }, line) =>
      line.add('faultSite', { file, function: name, line: Number(at) }),
  },
  {
    pattern: /^(?:Current file|File): +(?<file>\S+\.\w+)$/,
    read: ({ file = '' }, first) => {
      let name: string | null = null;
      return ({ text, line }) => {
        const [, label = '', value = ''] = /^(function|line): +(\S+)/i.exec(text) ?? [];
        if (/^f/i.test(label)) name = value.replace(/:\d+$/, '');
        else if (label !== '') first.add('faultSite', { file, function: name, line: numberOrNull(value) });
        return line === first.line + 1 && name !== null;
      };
    },
  },
];

export function openAccPatterns(): LinePattern[] {
  return [...remarkPatterns(), ...notifyPatterns(), ...presentTablePatterns(), ...FAULT_SITE_PATTERNS];
}
