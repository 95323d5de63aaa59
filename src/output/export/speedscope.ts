/** speedscope's JSON: a sampled profile for each thread, with one weighted sample for each stack. */
import { groupBy, sumOf } from '../../model/collections.js';
import { printable } from '../terminal.js';
import { Numbering } from './numbering.js';
import { describeProcess, type ExportSource, type Pieces } from './source.js';
import type { FrameId } from './stacks.js';

/** speedscope knows its own files by this exact text. Nothing is fetched. */
const SCHEMA = 'https://www.speedscope.app/file-format-schema.json';

/** With `-o -` it may reach a terminal. */
function toJson(value: unknown): string {
  return printable(JSON.stringify(value));
}

export function* writeSpeedscope(source: ExportSource): Pieces {
  const { stacks, report } = source;
  // Without lines, which would split a function into many boxes.
  const functions: { name: string; file: string }[] = [];
  const functionIds = new Numbering<string>();
  const byFrame: number[] = [];
  const functionOf = (frame: FrameId): number => {
    const { function: name, module } = stacks.frame(frame);
    byFrame[frame] ??= functionIds.of(`${module}\n${name}`, () => functions.push({ name, file: module }));
    return byFrame[frame];
  };

  const name = toJson(report.run.programs.join(', ') || report.run.source);
  yield `{"$schema":"${SCHEMA}","exporter":"ranklens","name":${name},"profiles":[`;
  let separator = '\n';
  for (const process of source.processes('sums')) {
    const byThread = groupBy(process.stackTimes(), ({ thread }) => thread);
    for (const [thread, times] of [...byThread].sort(([a], [b]) => (a ?? 0) - (b ?? 0))) {
      const profile = {
        type: 'sampled',
        name: describeProcess(process) + (thread === null ? '' : ` thread ${thread}`),
        unit: 'nanoseconds',
        startValue: 0,
        endValue: sumOf(times, ({ cpuNs }) => cpuNs),
        samples: times.map(({ stack }) => stacks.path(stack).map(functionOf)),
        weights: times.map(({ cpuNs }) => cpuNs),
      };
      yield separator + toJson(profile);
      separator = ',\n';
    }
  }
  yield `\n],"shared":${toJson({ frames: functions })}}\n`;
}
