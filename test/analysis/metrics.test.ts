import { deserialize, serialize } from 'node:v8';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { mergeCodeSums, packCodeSums, sumByCode, unpackCodeSums } from '../../src/analysis/code-sums.js';
import { nameProfile } from '../../src/analysis/named-profile.js';
import { EVERYTHING, select } from '../../src/analysis/selection.js';
import { sumOf } from '../../src/model/collections.js';
import { METRICS } from '../../src/model/metrics.js';
import { emptyTimeline, emptyTotals } from '../../src/model/profile.js';
import { StackBuilder } from '../../src/model/stack-builder.js';
import { createTable } from '../../src/model/table.js';
import { TotalsBuilder } from '../../src/model/totals-builder.js';
import { TEMPLATE } from './drawn-run.js';

// A new row of the table, which no other code has heard of.
METRICS.pageFaults = { name: 'page_faults', unit: 'count' };

const DURATION = 100;
const ALL = ['count', 'cpuNs', 'pageFaults'];

/** A sample is `{ path: 'main;solve:12', time, ...amounts }`. `timed` are the metrics of the timeline. */
function profileOf(
  samples,
  { rank = 0, metrics = ALL, timed = ALL.slice(1), names = { demangle: (symbol) => symbol } } = {},
) {
  const profile = {
    ...TEMPLATE,
    info: { ...TEMPLATE.info, duration: DURATION },
    frames: [],
    stacks: createTable('parent', 'frame'),
    threads: [TEMPLATE.threads[0]],
    totals: emptyTotals(metrics),
    timeline: emptyTimeline(timed),
  };
  const stacks = new StackBuilder(profile);
  const totals = new TotalsBuilder(profile.totals, { start: 0, end: DURATION });
  for (const { path, ...sample } of samples) {
    const frames = path.split(';').map((frame) => frame.split(':'));
    const stack = stacks.stack(
      frames.map(([name, line]) => ({
        function: name,
        module: 'app',
        file: 'app.c',
        line: Number(line ?? 1),
      })),
    );
    const row = { thread: 0, stack, cpu: 0, count: 1, ...sample };
    totals.addSamples(
      0,
      stack,
      metrics.map((metric) => row[metric]),
    );
    if (timed.length === 0) continue;
    for (const name of ['thread', 'time', 'stack', 'cpu', ...timed])
      profile.timeline.samples[name].push(row[name]);
  }
  return nameProfile(profile, names, rank, 0);
}

const byFunction = ({ functions }) =>
  Object.fromEntries([...functions.values()].map(({ name, self, totalNs }) => [name, [self.sum, totalNs]]));

const SAMPLES = [
  { path: 'main;setup:5', time: 10, cpuNs: 0, pageFaults: 600 },
  { path: 'main;setup:6', time: 20, cpuNs: 10, pageFaults: 200 },
  { path: 'main;solve:9', time: 60, cpuNs: 40, pageFaults: 0 },
  { path: 'main;solve:9', time: 90, cpuNs: 30, pageFaults: 4 },
];

describe('a metric that is only a row of the table', () => {
  it('is summed by function and by line, packed, and merged over ranks', () => {
    const [into, from] = [SAMPLES, SAMPLES.slice(1)].map((samples, rank) =>
      unpackCodeSums(deserialize(serialize(packCodeSums(sumByCode([profileOf(samples, { rank })], rank))))),
    );
    mergeCodeSums(into, from);
    const faults = into.otherMetrics.get('pageFaults');
    expect([...into.otherMetrics.keys()]).toEqual(['pageFaults']);
    expect(byFunction(into)).toEqual({ main: [0, 160], setup: [20, 20], solve: [140, 140] });
    expect(byFunction(faults)).toEqual({ main: [0, 1008], setup: [1000, 1000], solve: [8, 8] });
    expect(faults.tree.totalNs).toBe(1008);
    expect(faults.functions.get('app\nsetup').self.max).toEqual({ rank: 0, ns: 800 });
    const lines = [...faults.lines.values()].map(({ location, self }) => `${location.line}: ${self.sum}`);
    expect(lines).toEqual(['5: 600', '6: 400', '9: 8']);
  });

  it.each([
    ['exactly, from the timeline', ['cpuNs', 'pageFaults'], [10, 800, false]],
    ['in proportion, where only the totals have it', ['cpuNs'], [10, 402, true]],
    ['in proportion, where there is no timeline', [], [40, 402, true]],
  ])('is selected by time %s', (_, timed, expected) => {
    const selected = select(profileOf(SAMPLES, { timed }), { ...EVERYTHING, to: 50 });
    const { tree, otherMetrics } = sumByCode([selected], 0);
    expect([tree.totalNs, otherMetrics.get('pageFaults').tree.totalNs, selected.isEstimated]).toEqual(
      expected,
    );
  });

  it('loses nothing when the run is cut in two', () => {
    const sample = fc.record({
      path: fc.constantFrom('main', 'main;a', 'main;a;a', 'main;b;a'),
      time: fc.nat(DURATION - 1),
      cpuNs: fc.nat(9),
      pageFaults: fc.nat(9),
    });
    const property = fc.property(fc.array(sample), fc.nat(DURATION), (samples, cut) => {
      const halves = [{ to: cut }, { from: cut }].map((half) =>
        select(profileOf(samples), { ...EVERYTHING, ...half }),
      );
      const { tree } = sumByCode(halves, 0).otherMetrics.get('pageFaults');
      expect(tree.totalNs).toBe(sumOf(samples, ({ pageFaults }) => pageFaults));
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('a metric that a profile lacks', () => {
  it('reads as zero, and is neither stored nor summed', () => {
    const samples = Array.from({ length: 20 }, (_, index) => ({ path: `f${index}`, weight: 0.5 }));
    const profile = select(profileOf(samples, { metrics: ['weight'], timed: [] }), { ...EVERYTHING, to: 50 });
    const { cpuNs } = profile.totals.samples;
    expect([cpuNs.length, cpuNs.get(19)]).toEqual([0, 0]);
    const { functions, otherMetrics } = sumByCode([profile], 0);
    expect([functions.size, [...otherMetrics.keys()]]).toEqual([0, ['weight']]);
    expect(otherMetrics.get('weight').tree.totalNs).toBe(5);
  });
});

describe('frames that are already named', () => {
  it('are stored once, and demangled', () => {
    const names = { demangle: (symbol) => (symbol === '_Z5solvev' ? 'solve' : symbol) };
    const samples = ['main;_Z5solvev', 'main;???', 'main;_Z5solvev'].map((path) => ({ ...SAMPLES[1], path }));
    const { places, stacks } = profileOf(samples, { names });
    expect(places.map((place) => [place.function, place.named])).toEqual([
      ['main', true],
      ['solve', true],
      ['???', false],
    ]);
    expect([...stacks.parent.toArray()]).toEqual([-1, 0, 0]);
  });
});
