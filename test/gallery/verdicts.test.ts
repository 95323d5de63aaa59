import { describe, expect, it } from 'vitest';
import { jsonReport } from '../support/ranklens.js';
import { faultLines, nameOf } from './example.js';
import { EXAMPLES } from './examples.js';
import { frozenExample, frozenLammps } from './frozen.js';

async function wholeReport(folder: Promise<string>) {
  const report = await jsonReport(await folder);
  expect(report.run).toMatchObject({ complete: true, ranksFound: report.run.ranksExpected });
  return report;
}

const idsOf = ({ findings }) => findings.map(({ id }) => id);

for (const example of EXAMPLES) {
  describe(`a frozen run of ${nameOf(example)}`, () => {
    it(`leads with ${example.finding}`, async () => {
      const [first] = (await wholeReport(frozenExample(example, 'faulty'))).findings;
      expect(first).toMatchObject({ id: example.finding, culpritRanks: example.culpritRanks });
      if (example.hasLine) {
        expect(first.location.file).toContain(example.source);
        expect(faultLines(example), 'if the lines have moved, freeze it again').toContain(
          first.location.line,
        );
      }
    });

    it('has no finding once fixed, but for a GPU that the machine lacked, and the next limit of its loops', async () => {
      const { findings } = await wholeReport(frozenExample(example, 'fixed'));
      const isNextLimit = ({ id, recoverableSeconds }) =>
        id === 'memory-bound'
          ? recoverableSeconds === null
          : id === 'not-vectorised' && id !== example.finding;
      expect(idsOf({ findings: findings.filter((finding) => !isNextLimit(finding)) })).toEqual(
        example.finding === 'repeated-transfers' ? ['gpu-not-used'] : [],
      );
    });
  });
}

it('a frozen run of crowded BLAS threads, whose steps keep time with the ticks, gets their gain within a quarter', async () => {
  const example = { ...EXAMPLES.find(({ source }) => source === 'blas-threads.c'), label: 'in step' };
  const crowded = await wholeReport(frozenExample(example, 'faulty'));
  const fixed = await wholeReport(frozenExample(example, 'fixed'));
  const savedSeconds = crowded.run.elapsedSeconds - fixed.run.elapsedSeconds;
  expect(Math.abs(crowded.findings[0].recoverableSeconds / savedSeconds - 1)).toBeLessThan(0.25);
});

describe('a frozen run of LAMMPS', () => {
  it("with half its box empty leads with rank 0's pair forces", async () => {
    expect((await wholeReport(frozenLammps('half-empty'))).findings[0]).toMatchObject({
      id: 'load-imbalance',
      culpritRanks: [0],
      location: { function: 'LAMMPS_NS::PairLJCut::compute' },
    });
  });

  it.each(['half-empty-balanced', 'melt'] as const)('has no imbalance when balanced: %s', async (name) => {
    expect(idsOf(await wholeReport(frozenLammps(name)))).not.toContain('load-imbalance');
  });
});
