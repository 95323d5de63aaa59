/** `names.json`, beside a recording's files: the names that were resolved, so that it opens without its binaries. */
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { MAX_EXPONENT, STATEMENT_KINDS } from '../../model/clues.js';
import { describeFileError } from '../../model/errors.js';
import type { DecodedFunction } from '../../model/loop-plans.js';
import type { ModuleAddress, ModuleQuality, ResolvedAddress } from '../../model/names.js';
import { orNull } from '../../system/machine/host.js';
import { ownPath, startsLike } from '../../system/own-files.js';
import { replaceFileSync } from '../../system/replace-file.js';
import { decodedFunctions } from './loop-plans.js';

export interface StoredModule {
  quality: ModuleQuality;
  addresses: Map<ModuleAddress, ResolvedAddress>;
  /** Its hot functions, once they have been decoded. */
  code?: DecodedFunction[] | undefined;
}

/** By `moduleKey`. */
export type StoredNames = Map<string, StoredModule>;

export const NAMES_FILE = 'names.json';
const MAX_INLINED_FRAMES = 256;
const MAX_FILE_BYTES = 2 ** 28;

/** By its start, so that one which was cut short is still replaced. */
export const isOurNames = startsLike(
  /^\{"version":1,"modules":\[\{"key":"(?:[^"\\]|\\.)*","hasSymbolTable":/,
);

/** Where the names are written: names.json, unless the user has a file of that name. */
export function namesPath(folder: string): string {
  return ownPath(join(folder, NAMES_FILE), isOurNames);
}

const location = { function: z.string(), file: z.nullable(z.string()), line: z.nullable(z.number()) };
const mathFunction = z.string().check(z.regex(/^\w{1,16}$/));
const clue = z.union([
  z.object({
    kind: z.literal('constant-exponent'),
    name: mathFunction,
    exponent: z.number().check(z.gte(-MAX_EXPONENT), z.lte(MAX_EXPONENT)),
  }),
  z.object({ kind: z.literal('invariant-call'), name: mathFunction }),
  z.object({ kind: z.literal('integer-exponent'), name: mathFunction, isSign: z.boolean() }),
  z.object({ kind: z.literal('temporary'), statement: z.enum(STATEMENT_KINDS) }),
]);
const resolvedAddress = z.object({
  ...location,
  named: z.boolean(),
  outlined: z.boolean(),
  inlined: z.array(z.object(location)).check(z.maxLength(MAX_INLINED_FRAMES)),
  calls: z.optional(z.string()),
  clue: z.optional(clue),
  unoptimisedBy: z.optional(z.string()),
});
const namesFile = z.object({
  version: z.literal(1),
  modules: z.array(
    z.object({
      key: z.string(),
      hasSymbolTable: z.boolean(),
      lines: z.enum(['present', 'no-debug-info', 'no-symbolizer']),
      demangled: z.boolean(),
      addresses: z.array(z.tuple([z.number(), resolvedAddress])),
      code: z.optional(decodedFunctions),
    }),
  ),
});

/** Empty when the file is absent, damaged or the user's own. */
function readNames(path: string): StoredNames {
  // Reading a FIFO, a device or some files of /proc would never end.
  const status = orNull(() => statSync(path));
  if (!status?.isFile() || status.size === 0 || status.size > MAX_FILE_BYTES) return new Map();
  try {
    const { modules } = namesFile.parse(JSON.parse(readFileSync(path, 'utf8')));
    return new Map(
      modules.map(({ key, addresses, code, ...quality }) => [
        key,
        { quality: { problem: null, ...quality }, addresses: new Map(addresses), code },
      ]),
    );
  } catch {
    return new Map();
  }
}

/** What is not here is resolved from the binaries again. A names.json that is a link is read, though never written. */
export function readStoredNames(folder: string): StoredNames {
  const paths = new Set([join(folder, NAMES_FILE), namesPath(folder)]);
  return new Map([...paths].flatMap((path) => [...readNames(path)]));
}

/** Returns why it could not, as in a read-only folder, or null. */
export function writeStoredNames(folder: string, names: StoredNames): string | null {
  const content: z.infer<typeof namesFile> = {
    version: 1,
    modules: [...names].map(([key, { quality, addresses, code }]) => ({
      key,
      hasSymbolTable: quality.hasSymbolTable,
      lines: quality.lines,
      demangled: quality.demangled,
      addresses: [...addresses],
      code,
    })),
  };
  try {
    replaceFileSync(namesPath(folder), JSON.stringify(content));
    return null;
  } catch (error) {
    return describeFileError(error);
  }
}
