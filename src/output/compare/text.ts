/** A comparison for a terminal. */
import { describeSeconds } from '../../model/wording.js';
import { joinBlocks, printable, type Style, tableLines, wrap } from '../terminal.js';
import { numberedFinding } from '../verdict.js';
import type { Table } from '../views/table.js';
import type { ComparisonReport } from './schema.js';
import { describeWinner, differenceTables, efficiencyTable, runsTable, scalingTable } from './tables.js';

const MAX_FINDINGS = 6;
const MAX_CHANGES = 5;

export function renderComparisonText(report: ComparisonReport, style: Style): string {
  const { colours, width } = style;
  const show = (table: Table, limit = table.rowCount): string[] =>
    table.rowCount === 0
      ? []
      : tableLines(table, limit, '--format json', style).map((line) => line.trimEnd());
  const findings = report.findings.slice(0, MAX_FINDINGS).map((finding, index) => {
    const heading = `${finding.title}, by ${describeSeconds(finding.recoverableSeconds ?? 0)}`;
    return numberedFinding(heading, finding, index + 1, style);
  });
  const unlisted = report.findings.length - findings.length;
  const differences = differenceTables(report).map(({ table, isWhole }) =>
    show(table, isWhole ? table.rowCount : MAX_CHANGES),
  );
  const blocks = [
    wrap(describeWinner(report), width).map(colours.bold),
    show(runsTable(report)),
    show(efficiencyTable(report)),
    show(scalingTable(report)),
    ...findings,
    unlisted > 0 ? [colours.dim(`${unlisted} more: --format json`)] : [],
    ...differences,
    report.notes.flatMap(({ message }) => wrap(message, width, '- ')),
    report.launchLine === null ? [] : [colours.bold('Launch with:'), `  ${printable(report.launchLine)}`],
  ];
  return joinBlocks(blocks);
}
