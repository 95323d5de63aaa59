import type { Figure } from './benchmark.js';
import { TOOL_NAMES, type ToolName } from './tools.js';

const NUMBER = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

function verdict({ values: { ranklens }, atMost, atLeast }: Figure): string {
  if (atMost === undefined && atLeast === undefined) return '';
  const target = atMost === undefined ? `≥ ${atLeast}` : `≤ ${atMost}`;
  if (ranklens === undefined) return `${target}: not measured`;
  const isMet = ranklens <= (atMost ?? ranklens) && ranklens >= (atLeast ?? ranklens);
  return `${target}: ${isMet ? 'met' : 'MISSED'}`;
}

function cells(figure: Figure, tools: readonly ToolName[]): string[] {
  const values = tools.map((tool) => figure.values[tool]);
  const texts = values.map((value) => (value === undefined ? '–' : NUMBER.format(Number(value.toFixed(6)))));
  return [`${figure.label} (${figure.unit})`, ...texts, verdict(figure)];
}

/** In Markdown, so that it can go into the docs as it is. */
export function table(figures: readonly Figure[]): string {
  const tools = TOOL_NAMES.filter((tool) => figures.some(({ values }) => tool in values));
  const header = ['', ...tools, 'target'];
  const body = figures.map((figure) => cells(figure, tools));
  const widths = header.map((title, column) =>
    Math.max(title.length, ...body.map((row) => row[column]?.length ?? 0)),
  );
  const rule = widths.map((width) => '-'.repeat(width));
  return [header, rule, ...body]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}
