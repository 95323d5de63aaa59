import { describe, expect, it } from 'vitest';
import { balancingGainNs, jobGain, ranksOf } from '../../src/findings/job-gain.js';

/** Each rank is what a fix would take off its time, and its time outside MPI. */
function gainOf(...ranks) {
  const gain = jobGain(ranks.map(([ns, busyNs], rank) => ({ rank, ns, busyNs })));
  return gain && { ns: gain.ns, culprits: ranksOf(gain.culprits) };
}

describe("the job's gain", () => {
  it('is not summed over ranks', () => {
    expect(gainOf([3, 10], [3, 10])).toEqual({ ns: 3, culprits: [0, 1] });
  });

  it('ends where another rank becomes the slowest', () => {
    expect(gainOf([0, 9], [4, 10])).toEqual({ ns: 1, culprits: [1] });
  });

  it('is nothing for a rank that waits anyway', () => {
    expect(gainOf([0, 10], [3, 6])).toBeNull();
  });

  it('is the largest loss where the ranks are not known to differ otherwise', () => {
    expect(gainOf([1], [6], [3])).toEqual({ ns: 6, culprits: [1, 2] });
  });

  it("from balancing is the busiest rank's excess over the mean", () => {
    expect(balancingGainNs([2, 2, 8])).toBe(4);
    expect(balancingGainNs([5, 5])).toBe(0);
  });
});
