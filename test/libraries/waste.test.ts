import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { arbitrate } from '../../src/findings/arbiter.js';
import { weighWaste } from '../../src/findings/waste.js';
import { sumOf } from '../../src/model/collections.js';
import { NOWHERE } from '../../src/model/finding.js';
import { factsOf, profilesOf } from '../analysis/drawn-run.js';
import { MS, simulate } from '../analysis/simulate.js';

const STEPS = 10;
const repeat = (step: string): string => Array(STEPS).fill(step).join(', ');

/** The work named `print` is waste. Gives the verdict, and the seconds that a run without it really saves. */
function weigh(steps: string[]) {
  const facts = factsOf(profilesOf(simulate(steps.map(repeat))));
  const fixed = factsOf(profilesOf(simulate(steps.map((step) => repeat(step.replace(/\d+ print/g, '0'))))));
  const wastes = facts.summary.ranks.flatMap(({ rank, ownCode }) =>
    ownCode
      .filter(({ name }) => name === 'print')
      .map(({ location, ns }) => ({ rank, thread: 0, location, ns, savedNs: ns })),
  );
  return { ...weighWaste(facts, wastes), saved: (facts.elapsedNs - fixed.elapsedNs) / 1e9 };
}

describe("the job's gain from waste", () => {
  it.each([
    ['every rank has it', ['work 5, work 20 print, allreduce', 'work 5, work 20 print, allreduce']],
    ['one rank has it', ['work 5, work 20 print, allreduce', 'work 5, allreduce', 'work 5, allreduce']],
    ["another rank takes that one's place", ['work 5, work 20 print, allreduce', 'work 15, allreduce']],
    [
      'the other rank is late in another phase',
      ['work 20 print, allreduce, work 1, allreduce', 'allreduce, work 21, allreduce'],
    ],
    ['the ranks take turns', ['work 20 print, send 1, allreduce', 'recv 0, work 20 print, allreduce']],
  ])('is what the fixed run saves, when %s', (_, steps) => {
    const { claim, saved } = weigh(steps);
    expect(claim.recoverableSeconds / saved).toBeCloseTo(1, 1);
  });

  it('is nothing when the rank would only wait longer', () => {
    expect(weigh(['work 10 print, allreduce', 'work 30, allreduce']).claim).toBeUndefined();
  });

  it('says who waits, and how much of it is also imbalance', () => {
    const { claim, others } = weigh(['work 5, work 20 print, allreduce', 'work 5, allreduce']);
    expect(others).toEqual(['Rank 1 waits for rank 0 meanwhile, in allreduce.']);
    expect(claim.culpritRanks).toEqual([0]);
    expect(claim.overlaps['load-imbalance']).toBeCloseTo((STEPS * 10 * MS) / 1e9, 2);
  });
});

describe('two fixes for the same seconds', () => {
  const SECOND = 1e9;
  const words = { evidence: 'Seen.', fix: '', culpritRanks: [], location: NOWHERE };
  const claim = (id: string, recoverableSeconds: number, overlaps = {}) => ({
    ...words,
    id,
    title: id,
    recoverableSeconds,
    overlaps,
  });
  const budgets = {
    threads: { 'own-code': 20 * SECOND, io: 40 * SECOND, 'mpi-wait': 40 * SECOND },
    gpus: {},
  };

  it('lead with the waste if it gains more, and show the imbalance without counting it again', () => {
    const claims = [claim('load-imbalance', 40), claim('blocked-time', 80, { 'load-imbalance': 40 })];
    expect(arbitrate(claims, budgets, 100).findings).toMatchObject([
      { id: 'blocked-time', recoverableSeconds: 80 },
      {
        id: 'load-imbalance',
        recoverableSeconds: null,
        evidence:
          'This is the same time as "blocked-time". Fixing this instead saves up to 40.0 s (1.7×).\nSeen.',
      },
    ]);
  });

  it('lead with the imbalance if that gains more', () => {
    const claims = [claim('load-imbalance', 40), claim('blocked-time', 30, { 'load-imbalance': 15 })];
    expect(arbitrate(claims, budgets, 100).findings).toMatchObject([
      { id: 'load-imbalance', recoverableSeconds: 40 },
      { id: 'blocked-time', recoverableSeconds: 15, evidence: expect.stringContaining('up to 30.0 s') },
    ]);
  });

  it('are weighed against the time not spent waiting for a CPU, if samples measured them', () => {
    const crowded = { threads: { io: 15 * SECOND, 'cpu-wait': 85 * SECOND }, gpus: {} };
    const isShown = (seconds: number, isSampled: boolean, limits = crowded): boolean =>
      arbitrate([{ ...claim('small-io', seconds), isSampled }], limits, 100).findings.length > 0;
    expect([isShown(8, true), isShown(2, true), isShown(8, false)]).toEqual([true, false, false]);
    expect(isShown(8, true, budgets)).toBe(false);
  });

  const size = fc.integer({ min: 1, max: 60 });
  const PARTS = ['own-code', 'io', 'mpi-wait', 'mpi-transfer', 'idle-threads'];
  const anyBudget = fc.record(
    Object.fromEntries(PARTS.map((part) => [part, fc.nat(25).map((n) => n * SECOND)])),
  );
  /** As rules state them, overlaps are within both claims. */
  const anyClaims = fc
    .tuple(
      fc.array(size, { minLength: 5, maxLength: 5 }),
      fc.array(fc.nat(50), { minLength: 4, maxLength: 4 }),
    )
    .map(([[a, b, imbalance, serial, other], percents]) => {
      const overlaps = (own: number, at: number) => ({
        'load-imbalance': Math.floor((Math.min(own, imbalance) * percents[at]) / 100),
        'serial-time': Math.floor((Math.min(own, serial) * percents[at + 1]) / 100),
      });
      return [
        claim('unoptimised-build', a, overlaps(a, 0)),
        claim('blocked-time', b, overlaps(b, 2)),
        claim('load-imbalance', imbalance),
        claim('serial-time', serial),
        claim('communication-bound', other),
      ];
    });
  const RUNS = { seed: 15, numRuns: 1000 };

  it('together never take more than the budget holds', () => {
    const property = fc.property(anyClaims, anyBudget, (claims, threads) => {
      const { findings } = arbitrate(claims, { threads, gpus: {} }, 100);
      expect(sumOf(findings, ({ recoverableSeconds }) => recoverableSeconds ?? 0)).toBeLessThanOrEqual(
        sumOf(Object.values(threads), Number) / SECOND,
      );
    });
    fc.assert(property, RUNS);
  });

  it('never rank lower for being raised', () => {
    const property = fc.property(anyClaims, anyBudget, fc.nat(4), size, (claims, threads, at, more) => {
      const rankWith = (extra: number): number => {
        const raised = claims.with(at, {
          ...claims[at],
          recoverableSeconds: claims[at].recoverableSeconds + extra,
        });
        const { findings } = arbitrate(raised, { threads, gpus: {} }, 100);
        const rank = findings.findIndex(({ id }) => id === claims[at].id);
        return rank < 0 ? Number.POSITIVE_INFINITY : rank;
      };
      expect(rankWith(more)).toBeLessThanOrEqual(rankWith(0));
    });
    fc.assert(property, RUNS);
  });
});
