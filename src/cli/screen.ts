/** What depends on whether a stream is a terminal: colour, width and progress. */
import pc from 'picocolors';
import { printable, type Style } from '../output/terminal.js';

const WIDEST = 110;
const PROGRESS_DELAY_MS = 1000;
const PROGRESS_INTERVAL_MS = 100;
const CLEAR_LINE = '\r\x1b[K';

function isTerminal(stream: NodeJS.WriteStream | null): boolean {
  return stream?.isTTY === true && process.env.TERM !== 'dumb';
}

/** A null stream is a file. */
export function styleFor(stream: NodeJS.WriteStream | null): Style {
  const colours = pc.createColors(isTerminal(stream) && !process.env.NO_COLOR);
  return { colours, width: Math.min(stream?.columns || WIDEST, WIDEST) };
}

export function warn(message: string): void {
  process.stderr.write(`ranklens: ${printable(message)}\n`);
}

/** Shows the current step on a terminal's standard error, once the work has taken a second, until `end`. */
export async function withProgress<Result>(
  work: (onProgress: (step: string) => void, end: () => void) => Promise<Result>,
): Promise<Result> {
  const ignore = (): void => {};
  if (!isTerminal(process.stderr)) return work(ignore, ignore);
  let nextDraw = performance.now() + PROGRESS_DELAY_MS;
  let step = '';
  let isShown = false;
  const draw = (): void => {
    if (performance.now() < nextDraw) return;
    nextDraw = performance.now() + PROGRESS_INTERVAL_MS;
    isShown = true;
    process.stderr.write(`${CLEAR_LINE}ranklens: ${printable(step)}…`);
  };
  // The timer covers steps that wait for another program; the callback covers those that never yield.
  const timer = setInterval(draw, PROGRESS_INTERVAL_MS);
  const end = (): void => {
    clearInterval(timer);
    if (isShown) process.stderr.write(CLEAR_LINE);
    isShown = false;
  };
  try {
    return await work((current) => {
      step = current;
      draw();
    }, end);
  } finally {
    end();
  }
}
