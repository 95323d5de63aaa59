/** `nsys stats --output` writes each report to a file of its own. Such files are one recording, not several ranks. */
import { groupBy } from '../../model/collections.js';
import { InputError } from '../../model/errors.js';
import { describeList } from '../../model/wording.js';
import { byPath, type ImportedFile } from '../import.js';
import { ImportedProfile } from '../imported.js';
import { readLines } from '../lines.js';
import { readStatistics } from './index.js';

function readTogether(parts: readonly ImportedFile[]): ImportedFile {
  const profile = new ImportedProfile();
  readStatistics(
    parts.map(({ path }) => ({ path, lines: () => readLines(path) })),
    profile,
  );
  return { ...(parts[0] as ImportedFile), profile };
}

/** With several recordings, the first file of each report by name belongs to the first, and so on. */
export function joinParts(files: readonly ImportedFile[]): ImportedFile[] {
  const parts = files.filter(({ profile }) => profile.part !== null).sort(byPath);
  const [first = [], ...others] = groupBy(parts, ({ profile }) => profile.part).values();
  if (others.length === 0) return [...files];
  if (others.some(({ length }) => length !== first.length))
    throw new InputError(
      `${describeList(parts.map(({ path }) => path))} are reports of several recordings, which don't all have the ` +
        'same ones. Name the same reports of each, or one recording at a time.',
    );
  const joined = first.map((file, index) =>
    readTogether([file, ...others.flatMap((same) => same[index] ?? [])]),
  );
  return [...files.filter(({ profile }) => profile.part === null), ...joined];
}
