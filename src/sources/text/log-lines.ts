/** A job log's lines, without the colours and labels that terminals and launchers add. */
import { stripVTControlCharacters } from 'node:util';
import { getOrCreate } from '../../model/collections.js';
import type { Rank } from '../../model/units.js';
import type { TextFile, TextFormat } from '../format.js';

export interface LogLine {
  /** From 1. */
  number: number;
  /** The rank that printed it, where the launcher says. */
  rank: Rank | null;
  /** Never blank. It keeps its indentation. */
  text: string;
}

const TIMESTAMP = /^\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?Z?\]? /;

const RANK_LABELS = [
  /^[\w :]{0,32}(?:\[[^\]]{0,64}\])?\[[^\],]{1,256},(\d+)\](?:\[[^\]]{0,256}\])?<std(?:out|err)>:/, // Open MPI
  /^\[(?:rank)?(\d+)\]:?(?: |$)/, // Hydra and torchrun
  /^ *(\d+):(?: |$)/, // srun
  /^[a-z][\w.-]* (\d+):(?: |$)/, // PALS, which names the host too
];

export function withoutColours(line: string): string {
  return line.includes('\x1b') ? stripVTControlCharacters(line) : line;
}

function findLabel(text: string): { rank: Rank; rest: string } | null {
  for (const pattern of RANK_LABELS) {
    const match = pattern.exec(text);
    if (match !== null) return { rank: Number(match[1]), rest: text.slice(match[0].length) };
  }
  return null;
}

function withoutDecoration(line: string): string {
  return withoutColours(line).replace(TIMESTAMP, '').trimEnd();
}

/** For a reader that has no lines of its own that look labelled, and so believes every label. */
export function withoutLabel(line: string): { rank: Rank | null; text: string } {
  const whole = withoutDecoration(line);
  const label = findLabel(whole);
  return { rank: label?.rank ?? null, text: label?.rest ?? whole };
}

/**
 * Reports have lines of their own that look labelled (`37: data region reached`). So a label is believed only
 * once it has stood before a line for which `isLandmark` is true.
 */
export function* logLines(file: TextFile, isLandmark: (text: string) => boolean): Generator<LogLine> {
  const labelled = new Set<Rank>();
  let number = 0;
  for (const line of file.lines()) {
    number++;
    const whole = withoutDecoration(line);
    const label = findLabel(whole);
    if (label !== null && isLandmark(label.rest)) labelled.add(label.rank);
    const isLabelled = label !== null && labelled.has(label.rank);
    const text = isLabelled ? label.rest : whole;
    // Spreadsheets save a blank row as its separators.
    if (/[^\s,;]/.test(text)) yield { number, rank: isLabelled ? label.rank : null, text };
  }
}

/** Some rows only look labelled (`[1]  main`), so a rank counts once it has printed a line that the format knows. */
function reportingRanks(file: TextFile, { recognises }: TextFormat): Rank[] {
  const ranks = new Set<Rank>();
  for (const line of file.lines()) {
    const { rank, text } = withoutLabel(line);
    if (rank !== null && recognises(text)) ranks.add(rank);
  }
  return [...ranks];
}

/** Nodes print their reports at once, so all but the first one's are held back until the end. */
function* plainLines(file: TextFile, ranks: readonly Rank[]): Generator<string> {
  const reporting = new Set<Rank | null>(ranks);
  const later = new Map<Rank | null, string[]>();
  for (const line of file.lines()) {
    const { rank, text } = withoutLabel(line);
    if (!reporting.has(rank)) yield withoutColours(line);
    else if (rank === ranks[0]) yield text;
    else getOrCreate(later, rank, () => []).push(text);
  }
  for (const lines of later.values()) yield* lines;
}

/** For a CPU profiler's report as a job's log has it: coloured, or with the launcher's label before each line. */
export function inJobLog(format: TextFormat): TextFormat {
  return {
    ...format,
    read(file, profile) {
      const ranks = reportingRanks(file, format);
      return format.read({ path: file.path, lines: () => plainLines(file, ranks) }, profile);
    },
  };
}
