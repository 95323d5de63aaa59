/** The tables of ps and top. */
import { joinShown, OMITTED, showValue } from '../../../model/quoting.js';
import { type Follower, type LinePattern, numberOrNull } from '../line-pattern.js';

/** `names` are the columns' headings, or the names that `ps -o` takes. */
export function processRows(names: readonly string[]): Follower {
  const column = (pattern: RegExp): number => names.findIndex((name) => pattern.test(name));
  const [pid, threads, share, cpu, command] = [
    /^pid$/i,
    /^(?:nlwp|thcnt|thcount|nth)$/i,
    /^(?:%cpu|pcpu|c)$/i,
    /^(?:psr|p)$/i,
    /^(?:command|comm|cmd|args)$/i,
  ].map(column) as [number, number, number, number, number];
  return (line) => {
    const cells = line.text.split(/\s+/);
    if (cells.length < names.length || !/^\d+$/.test(cells[Math.max(pid, threads)] ?? ''))
      return line.text === '...';
    // The columns after the command are its arguments.
    const shown = cells.map((cell, at) =>
      [pid, threads, share, cpu, command].includes(at) ? showValue(cell) : OMITTED,
    );
    line.showing({ quote: joinShown(shown) }).addInPlace('process', {
      pid: numberOrNull(cells[pid]) ?? -line.line,
      command: cells[command] ?? '',
      threads: numberOrNull(cells[threads]),
      cpuPercent: numberOrNull(cells[share]),
      cpu: numberOrNull(cells[cpu]),
    });
    return true;
  };
}

export const PROCESS_PATTERNS: LinePattern[] = [
  {
    pattern: /^(?:[A-Z%+]+\s+){0,6}(?:PID|NLWP|THCNT)(?:\s+[A-Zn%+]+)*$/,
    read: (_, line) => processRows(line.text.split(/\s+/)),
  },
  {
    pattern: /^(?:\S+:)?Threads:\t\s*(?<threads>\d+)$/,
    read: ({ threads }, line) => line.add('threads', { threads: Number(threads), hasHelpers: true }),
  },
];
