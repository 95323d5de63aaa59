/** From a report to the data of its page, whose size does not grow with the run's. */
import type { GpuSummary } from '../../analysis/gpu/summary.js';
import type { RankFacts } from '../../analysis/rank-facts.js';
import { sumOf } from '../../model/collections.js';
import type { Report } from '../schema.js';
import { describeGroups } from '../standing/views.js';
import { filterLines, headline, samplesLine } from '../text.js';
import { cpuShares, describeEffect, describeNoFindings, gpuShares } from '../verdict.js';
import { cpuSeconds } from '../views/code.js';
import { buildListings } from './listings.js';
import { buildNodes } from './nodes.js';
import type { Overview, RunPage } from './page-data.js';
import { asText } from './room.js';

function buildOverview(report: Report): Overview {
  return {
    headline: headline(report),
    filter: filterLines(report)[0] ?? null,
    findings: report.findings.map((finding) => ({
      ...finding,
      culpritRanks: asText(finding.culpritRanks),
      effect: describeEffect(finding, report),
    })),
    noFindings: report.findings.length === 0 ? describeNoFindings(report) : null,
    cpuShares: cpuShares(report),
    gpuShares: gpuShares(report),
    standing: describeGroups(report),
    samples: samplesLine(report, true),
    ranks: asText(report.ranks.map(({ rank }) => rank)),
    cpuSeconds: cpuSeconds(report),
    kernelSeconds: sumOf(report.gpu.kernels, ({ seconds }) => seconds ?? 0),
  };
}

export function buildRunPage(
  report: Report,
  { ranks, gpu }: { ranks: readonly RankFacts[]; gpu: GpuSummary },
): Omit<RunPage, 'sources' | 'sourceCommand' | 'detail'> {
  const culprits = new Set(report.findings.flatMap(({ culpritRanks }) => culpritRanks));
  return {
    kind: 'run',
    report: { run: report.run, efficiency: report.efficiency },
    overview: buildOverview(report),
    listings: buildListings(report, ranks, gpu, culprits),
    nodes: buildNodes(report, ranks, culprits),
  };
}
