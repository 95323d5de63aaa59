/** A source as the exports see it. */

import { hasThreadFacts } from '../../analysis/summary.js';
import { clocksByHost, corrected } from '../../analysis/waits/clock-fit.js';
import { minOf } from '../../model/collections.js';
import { hasUnit } from '../../model/metrics.js';
import { processesOf } from '../../model/process.js';
import { Numbering } from '../../output/export/numbering.js';
import { ExportProcess } from '../../output/export/process.js';
import type { ExportSource } from '../../output/export/source.js';
import { StackTable } from '../../output/export/stacks.js';
import { buildReport } from '../../output/report.js';
import { openSource } from '../open.js';
import type { AnalysisRequest } from '../source.js';
import { analyseJob } from '../whole-job.js';

export async function openForExport(request: AnalysisRequest): Promise<ExportSource> {
  const source = await openSource(request);
  const result = await analyseJob(source);
  const { job, summary, waits } = result;
  const clockOf = clocksByHost(waits.clocks);
  const earliest = minOf(processesOf(job.run), (info) =>
    corrected(clockOf(info.host), Number(info.startEpochNs - job.run.startEpochNs)),
  );
  const shared = { stacks: new StackTable(), channels: new Numbering<string>(1) };
  return {
    report: buildReport(result, null),
    stacks: shared.stacks,
    earliest: Math.min(0, Math.floor(earliest)),
    startEpochNs: job.startEpochNs,
    metrics: [
      ...(hasThreadFacts(summary) ? ['count' as const] : []),
      'cpuNs',
      ...[...summary.otherMetrics.keys()].filter(hasUnit),
    ],
    hasStacks: summary.functions.size > 0,
    hasAllocations: summary.ranks.some(({ memory }) => memory.unsampled === null),
    hasTimeline: hasThreadFacts(summary) || summary.gpu.users.some(({ hadTimeline }) => hadTimeline),
    *processes(wanted) {
      for (const [index, rank] of source.ranks.entries()) {
        request.onProgress(`reading rank ${index + 1} of ${source.ranks.length}`);
        for (const profile of source.profiles(rank, wanted))
          yield new ExportProcess(profile, clockOf(profile.info.host), shared);
      }
    },
  };
}
