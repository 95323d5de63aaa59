/** `doctor`'s answer, for a terminal and as JSON. */
import type { DoctorFinding } from '../findings/doctor/problem.js';
import { describeCause, describeQuote } from '../findings/doctor/rank.js';
import type { Note } from '../model/note.js';
import { joinBlocks, printable, printableJson, type Style, wrap } from './terminal.js';

const SCHEMA_VERSION = 1;
const MAX_INPUTS_LISTED = 8;

export interface DoctorInput {
  name: string;
  /** What was looked at in it, such as `14 lines: batch directives, launch commands`. */
  summary: string;
}

export interface DoctorReport {
  findings: DoctorFinding[];
  inputs: DoctorInput[];
  notes: Note[];
}

/** Quotes are not wrapped, so that they can be searched for. */
export function doctorFindingLines(
  finding: DoctorFinding,
  number: number,
  { colours, width }: Style,
): string[] {
  const lead = `${number}. `;
  const indent = ' '.repeat(lead.length);
  const details = `${describeCause(finding)}\nChange: ${finding.fix}`;
  return [
    ...wrap(`${finding.title} [${finding.id}]`, width, lead).map(colours.bold),
    ...finding.quotes.map((quote) =>
      colours.dim(indent + printable(describeQuote(quote).replaceAll('\t', ' '))),
    ),
    ...details.split('\n').flatMap((line) => wrap(line, width, indent)),
  ];
}

export function renderDoctorText({ findings, inputs, notes }: DoctorReport, style: Style): string {
  const unlisted = inputs.length - MAX_INPUTS_LISTED;
  const footer = [
    ...notes.flatMap(({ message }) => wrap(message, style.width, '- ')),
    ...inputs
      .slice(0, MAX_INPUTS_LISTED)
      .flatMap(({ name, summary }) => wrap(`Looked at ${name}: ${summary}.`, style.width))
      .map(style.colours.dim),
    ...(unlisted > 0 ? [style.colours.dim(`And at ${unlisted} more.`)] : []),
  ];
  const blocks = findings.map((finding, index) => doctorFindingLines(finding, index + 1, style));
  const body = blocks.length > 0 ? blocks : [['Nothing found.']];
  return joinBlocks([...body, footer]);
}

export function renderDoctorJson(report: DoctorReport): string {
  return printableJson({ schemaVersion: SCHEMA_VERSION, ...report });
}
