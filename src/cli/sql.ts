import type { Command } from 'commander';
import { UsageError } from '../model/errors.js';
import type { Answer } from '../output/export/answer.js';
import { formatOption, wholeNumber } from './options.js';
import { warn, withProgress } from './screen.js';
import { addSelectionOptions, chosenPart, type SelectionOptions } from './selection.js';

interface SqlOptions extends SelectionOptions {
  format: 'text' | 'json' | 'csv';
  limit: number;
  memory: number;
  tables?: true;
}

const TEXT_ROWS = 1000;
const MEMORY_GIGABYTES = 2;

async function print(answer: Answer, { format, limit }: SqlOptions): Promise<void> {
  const { answerAsCsv, answerAsJson, answerAsText } = await import('../output/export/answer.js');
  const render = { text: answerAsText, json: answerAsJson, csv: answerAsCsv }[format];
  for await (const piece of render(answer, limit || Number.POSITIVE_INFINITY)) {
    const error = await new Promise((resolve) => process.stdout.write(piece, resolve));
    // main.ts reports it, unless the reader just stopped early.
    if (error) return;
  }
}

async function listTables(options: SqlOptions): Promise<void> {
  const { tablesAsAnswer, tablesAsText } = await import('../output/export/listing.js');
  if (options.format === 'text') process.stdout.write(tablesAsText());
  else await print(tablesAsAnswer(), options);
}

async function ask(words: string[], options: SqlOptions): Promise<void> {
  if (options.tables) return listTables(options);
  const [paths, sql] = [words.slice(0, -1), words.at(-1)];
  if (paths.length === 0 || sql === undefined)
    throw new UsageError(
      "give a profile and then a query in quotes: ranklens sql DIR 'SELECT * FROM functions'. --tables lists the tables.",
    );
  const part = chosenPart(options);
  const { answerQuery } = await import('../pipeline/export/sql.js');
  await withProgress((onProgress, endProgress) =>
    answerQuery({
      sql,
      memoryGigabytes: options.memory,
      request: { paths, ...part, onProgress },
      deliver: (answer, caveats) => {
        endProgress();
        for (const caveat of caveats) warn(caveat);
        return print(answer, options);
      },
    }),
  );
}

export function addSqlCommand(program: Command): void {
  const command = program
    .command('sql')
    .description('ask a profile a question in SQL')
    .usage('[options] <path...> <query>')
    .argument(
      '[path-and-query...]',
      "a recording or another profiler's files, then one SELECT in DuckDB's dialect",
    )
    .option('--tables', 'list the tables and their columns')
    .addOption(formatOption('text', 'json', 'csv'))
    .option('--limit <rows>', 'rows of text; 0 for all', wholeNumber(0), TEXT_ROWS)
    .option(
      '--memory <GB>',
      'what the query may use before it spills to TMPDIR',
      wholeNumber(1, 1e6),
      MEMORY_GIGABYTES,
    );
  addSelectionOptions(command).action(ask);
}
