import { describe, expect, it } from 'vitest';
import { fileMetadata } from '../../src/findings/io/file-metadata.js';
import { factsOf, profilesOf } from '../analysis/drawn-run.js';
import { MS, simulate } from '../analysis/simulate.js';

/** Each use of the one file is `operation entry milliseconds`. */
function titleFor(uses: string): string | undefined {
  const facts = factsOf(profilesOf(simulate(['work 1000'])));
  facts.summary.ranks[0].io = {
    counted: null,
    uses: uses.split(', ').map((use) => {
      const [operation, entry, ms] = use.split(' ');
      const location = { function: 'f', file: 'a.c', line: 1 };
      const time = { cpuNs: Number(ms) * MS, blockedNs: 0, seen: Number(ms) / 5, returns: 0 };
      const bytes = { requestBytes: 0, moved: null, sizeBytes: null };
      return { path: '/data', thread: 0, location, entry, operation, ...time, ...bytes };
    }),
  };
  return fileMetadata(facts)[0]?.title;
}

describe('file-metadata names the call that is repeated', () => {
  it.each([
    ['other _gfortran_st_write_done 300, seek _gfortran_st_rewind 50', 'A file is written over'],
    ['other ftruncate 300', 'A file is written over'],
    ['other readdir 300, open opendir 50, close closedir 20', 'A folder is listed'],
    ['other flock 300', 'A file is locked'],
    ['other flock 100, open open 200', 'A file is opened and closed'],
    ['other _gfortran_st_write_done 300, open _gfortran_st_open 100', 'A file is opened and closed'],
    ['other unlink 300, open fopen 200', 'A file is opened and closed'],
  ])('%s', (uses, title) => {
    expect(titleFor(uses)).toBe(`${title} again and again`);
  });
});

it("seeks are blamed only where they are the user's own", () => {
  expect(titleFor('seek fseek 300')).toBe('A file is repositioned again and again');
  expect(titleFor('seek nc_put_vara_float 300')).toBeUndefined();
});
