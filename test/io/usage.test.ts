import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { usageIn } from '../../src/analysis/placement/readings.js';
import type { Thread } from '../../src/model/profile.js';
import type { Report } from '../../src/output/schema.js';
import { build, record } from '../support/programs.js';
import { jsonReport } from '../support/ranklens.js';

describe("a thread's time in the kernel and its page faults", () => {
  it('are recorded for a thread that has ended, and for one that has not', async () => {
    const folder = await record([await build(join(import.meta.dirname, 'programs/faults.c'))]);
    const { threads } = (await jsonReport<Report>(folder)).placement;
    expect(threads.map(({ minorFaults }) => Math.floor((minorFaults ?? 0) / 1000))).toEqual([1, 3]);
    for (const { userSeconds, systemSeconds, runningSeconds } of threads)
      expect((userSeconds ?? 0) + (systemSeconds ?? 0)).toBeCloseTo(runningSeconds, 3);
  });

  const reading = (time: number, systemNs: number, minorFaults: number) => ({
    time,
    cpuNs: time,
    usage: { userNs: time - systemNs, systemNs, minorFaults, majorFaults: 0 },
  });

  it('are those of the span that is asked for', () => {
    const thread = { start: 0, readings: [reading(100, 80, 1000), reading(200, 90, 1010)] } as Thread;
    expect(usageIn(thread, { start: 50, end: 200 })).toEqual({
      userNs: 100,
      systemNs: 50,
      minorFaults: 510,
      majorFaults: 0,
    });
  });

  it('are unknown in a recording that lacks them', () => {
    const thread = { start: 0, readings: [{ time: 100, cpuNs: 100 }] } as Thread;
    expect(usageIn(thread, { start: 0, end: 100 })).toBeNull();
  });
});
