import { describe, expect, it } from 'vitest';
import { findLibraryTimes } from '../../src/analysis/libraries.js';
import { compression } from '../../src/findings/libraries/compression.js';
import { formattedIo } from '../../src/findings/libraries/formatted-io.js';
import { mathCalls } from '../../src/findings/libraries/math-calls.js';
import { factsOf, profilesOf } from '../analysis/drawn-run.js';
import { MS, simulate } from '../analysis/simulate.js';
import { drawnProfile } from '../charges/drawn.js';

/** From stacks to their milliseconds. */
function factsWith(times: Record<string, number>) {
  const samples = Object.entries(times).map(([stack, ms]) => ({ stack, ns: ms * MS }));
  const facts = factsOf(profilesOf(simulate(['work 1000'])));
  facts.summary.ranks[0].libraries = findLibraryTimes([drawnProfile(samples).profile]);
  return facts;
}

const inStream = (...names: string[]) =>
  ['app:f#a.cpp', ...names.map((name) => `libstdc++.so.6:std::${name}`)].join(' ');
const [NUMBER, SEPARATOR] = [inStream('ostream::_M_insert<double>'), inStream('__ostream_insert<char>')];

describe('formatted-io', () => {
  it.each([
    ['a file that is copied into a string', inStream('ostream::operator<<', '__copy_streambufs_eof<char>')],
    ['words that are read', inStream('operator>><char>', 'istream::sentry::sentry')],
    ['strings that are written', SEPARATOR],
  ])('is not said of %s', (_, stack) => {
    expect(formattedIo(factsWith({ [stack]: 400, [NUMBER]: 5 }))).toEqual([]);
  });

  it('takes in the separators between numbers', () => {
    const secondsOf = (times) => formattedIo(factsWith(times))[0].recoverableSeconds;
    expect(secondsOf({ [NUMBER]: 200, [SEPARATOR]: 100 })).toBe(secondsOf({ [NUMBER]: 300 }));
  });

  it('advises C++ on the library that it uses', () => {
    const fixFor = (stack: string) => formattedIo(factsWith({ [stack]: 200 }))[0].fix;
    expect(fixFor(NUMBER)).toContain('std::ios::binary');
    expect(fixFor('app:f#a.cpp libc.so.6:fprintf')).toContain('fwrite');
  });

  it("has gzprintf's formatting, and compression the rest", () => {
    const facts = factsWith({
      'app:f#a.c libz.so.1:gzprintf libc.so.6:vsnprintf': 200,
      'app:f#a.c libz.so.1:gzprintf libz.so.1:deflate': 100,
    });
    expect(formattedIo(facts)[0].evidence).toContain('0.20 s turning numbers into text');
    expect(compression(facts)[0].evidence).toContain('0.10 s compressing data with libz.so.1,');
  });
});

it('a compressor that is linked in is not named after the program', () => {
  const [{ evidence }] = compression(factsWith({ 'app:f app:gzwrite app:deflate_slow': 200 }));
  expect(evidence).toContain('compressing data, in f.');
});

it('every simple power on a line is named', () => {
  const facts = factsWith({});
  facts.summary.ranks[0].libraries = [12, 6].map((exponent) => ({
    use: { kind: 'math-calls', clue: { kind: 'constant-exponent', name: 'pow', exponent } },
    location: { function: 'f', file: 'a.c', line: 1 },
    threads: new Map([[0, 100 * MS]]),
  }));
  expect(mathCalls(facts)[0].fix).toMatch(
    /`x4 \* x4 \* x4` in place of `pow\(x, 12\)`, with .* power of 6\.$/,
  );
});
