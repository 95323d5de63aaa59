/** Numbers are turned into text, or text into numbers. That takes a hundred times as long as copying their bytes. */
import type { Direction } from '../../analysis/libraries/uses.js';
import { sumOf } from '../../model/collections.js';
import { isStored } from '../../model/io.js';
import { toSeconds } from '../../model/units.js';
import { baseName } from '../../model/wording.js';
import { type Language, languageOf } from '../language.js';
import type { Rule, RunFacts } from '../rule.js';
import { predicted, type Waste, type WasteSite, type WeighedWaste, weighWaste } from '../waste.js';
import { claimOf, describeWaste, directionAt, type LibraryWaste, pathAt, wastesOf } from './shared.js';

const WRITE: Record<Language, string> = {
  Python: 'Write each array with `numpy.save`, in place of `savetxt`, CSV or JSON.',
  Fortran:
    "Open the file with `form='unformatted', access='stream'`, and write each array in one statement: `write (unit) a`.",
  C: 'Write each array as bytes, with one `fwrite`.',
  'C++': 'Open the file with `std::ios::binary`, and write each array with one `write` in place of `<<`.',
};

const READ: Record<Language, string> = {
  Python: 'Convert the input once with `numpy.save`, and read it with `numpy.load`.',
  Fortran:
    "Convert the input once to a file with `form='unformatted', access='stream'`, and read each array in one statement: `read (unit) a`.",
  C: 'Convert the input to binary once, and read each array with one `fread`.',
  'C++': 'Convert the input to binary once, and read each array with one `read` in place of `>>`.',
};

/** C++ that calls printf or scanf has no stream to change. */
function dialectAt({ location, rows }: WasteSite<LibraryWaste<'formatted-io'>>): Language | null {
  if (rows[0].use.inPython) return 'Python';
  const language = languageOf(location);
  return language === 'C++' && !rows.some(({ use }) => use.isStream) ? 'C' : language;
}

function advise(direction: Direction, language: Language | null): string {
  if (direction === 'reading')
    return `${language ? READ[language] : 'Give the program its input in a binary format, if it reads one.'} If the same text is read again and again, keep its values.`;
  return language
    ? `${WRITE[language]} HDF5 and NetCDF do as well. If it must be text, write less of it, or less often.`
    : 'Choose a binary format for this output, if the program has one; or write less, or less often.';
}

/** Text is converted at several megabytes a second. A rank whose files take far fewer bytes keeps its text in memory. */
const MIN_BYTES_A_SECOND = 100_000;

function isInMemory(
  { summary }: RunFacts,
  { rank, sites }: WeighedWaste<Waste>,
  direction: Direction,
): boolean {
  const counted = summary.ranks.find((each) => each.rank === rank)?.io?.counted;
  if (!counted) return false;
  const bytes =
    (direction === 'writing' ? 0 : counted.read.bytes) + (direction === 'reading' ? 0 : counted.write.bytes);
  return bytes < MIN_BYTES_A_SECOND * toSeconds(sites[0].ns);
}

const IN_MEMORY = {
  title: 'Numbers are converted to or from strings',
  fix: 'This text goes to no file and comes from none. Keep and compare the values as numbers, and convert each only once, outside the loop.',
  leaves: 'numbers that stay numbers need no conversion',
};

/** Separators and string streams go with the numbers between them. With fewer numbers than this, the data is text. */
const MIN_SHARE_ON_NUMBERS = 0.2;

export const formattedIo: Rule<'formatted-io'> = (facts) => {
  const wastes = wastesOf(facts, 'formatted-io', () => 1);
  const onNumbers = wastes.filter(({ use }) => !use.isOnStrings);
  const hasNumbers = sumOf(onNumbers, ({ ns }) => ns) >= MIN_SHARE_ON_NUMBERS * sumOf(wastes, ({ ns }) => ns);
  const waste = weighWaste(facts, hasNumbers ? wastes : onNumbers);
  if (waste === null) return [];
  const [site] = waste.sites;
  const direction = directionAt(site);
  const path = pathAt(facts, waste);
  const isPrinted = direction === 'writing' && path !== null && !isStored(path);
  const file = path !== null && isStored(path) ? baseName(path) : isPrinted ? 'printing' : '';
  const doing = {
    writing: `turning numbers into text${file && ` for ${file}`}`,
    reading: `turning text${file && ` from ${file}`} into numbers`,
    unknown: `converting between numbers and text${file && ` for ${file}`}`,
  }[direction ?? 'unknown'];
  const advice = advise(direction, dialectAt(site));
  const { title, fix, leaves } =
    path === null && isInMemory(facts, waste, direction)
      ? IN_MEMORY
      : {
          title: direction === 'reading' ? 'Input is read as text' : 'Output is formatted as text',
          fix: isPrinted
            ? `Print less, or less often. If the data is needed, put it in a file. ${advice}`
            : advice,
          leaves: 'binary data needs no conversion, and its system calls take no longer',
        };
  return [
    {
      id: 'formatted-io',
      title,
      evidence: [...describeWaste(waste, () => doing), predicted(leaves)].join('\n'),
      fix,
      ...claimOf(waste),
    },
  ];
};
