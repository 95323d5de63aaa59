/** The file that the user named with -o. It is replaced once the new one is whole, unless it is protected. */
import { isUtf8 } from 'node:buffer';
import { accessSync, constants, createWriteStream, lstatSync, readdirSync, readlinkSync } from 'node:fs';
import { basename, dirname, isAbsolute } from 'node:path';
import { Writable } from 'node:stream';
import { describeFileError, InputError, UsageError } from '../model/errors.js';
import { orNull } from '../system/machine/host.js';
import { isSameFile } from '../system/own-files.js';
import { type Content, replaceFile, writeContent } from '../system/replace-file.js';

export const STANDARD_OUTPUT = '-';
/** As in Linux. */
const MAX_LINKS = 40;
const DESCRIPTORS = '/proc/self/fd';

type Destination = { kind: 'descriptor'; descriptor: number } | { kind: 'device' | 'file'; path: string };

export function isToFile(output = STANDARD_OUTPUT): boolean {
  return output !== STANDARD_OUTPUT;
}

export function cantWrite(output: string, reason: string): InputError {
  return new InputError(`can't write ${output}: ${reason}. Name another place.`);
}

/** Node takes free descriptors for itself: for events, and for pipes whose reading end it holds too. */
function isInherited(path: string): boolean {
  const target = orNull(() => readlinkSync(path));
  if (target === null || target.startsWith('anon_inode:')) return false;
  const isReadingEnd = (other: string): boolean =>
    isSameFile(other, path) && (lstatSync(other).mode & constants.S_IRUSR) !== 0;
  return (
    !target.startsWith('pipe:') ||
    !readdirSync(DESCRIPTORS).some((name) => isReadingEnd(`${DESCRIPTORS}/${name}`))
  );
}

/**
 * Follows links one at a time, as realpath fails on one to a file that is not there yet, and goes past /dev/stdout
 * and /dev/fd/N to the file behind them, which the shell may have opened for appending.
 */
function destinationOf(output: string): Destination {
  if (output === STANDARD_OUTPUT) return { kind: 'descriptor', descriptor: 1 };
  let path = output;
  for (let links = 0; links <= MAX_LINKS; links++) {
    if (isSameFile(dirname(path), DESCRIPTORS)) {
      if (!isInherited(path)) throw cantWrite(output, 'that descriptor is not open');
      return { kind: 'descriptor', descriptor: Number(basename(path)) };
    }
    const status = lstatSync(path, { throwIfNoEntry: false });
    if (status?.isDirectory() || path.endsWith('/')) throw cantWrite(output, 'it is a folder');
    if (!status?.isSymbolicLink())
      return { kind: status === undefined || status.isFile() ? 'file' : 'device', path };
    const target = readlinkSync(path, 'buffer');
    if (!isUtf8(target)) throw cantWrite(output, 'it is a link to a name that is not valid UTF-8');
    // Not with join, which would take the .. of a linked folder to another place.
    path = isAbsolute(target.toString()) ? target.toString() : `${dirname(path)}/${target}`;
  }
  throw cantWrite(output, 'too many symbolic links');
}

async function allowedDestination(output: string, inputs: readonly string[]): Promise<Destination> {
  const destination = destinationOf(output);
  if (destination.kind === 'descriptor') return destination;
  const { kind, path } = destination;
  const exists = lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  if (kind === 'file' && exists) {
    // Loaded only now, so that a new file doesn't wait for the importers.
    const { whyProtected } = await import('./protected-files.js');
    const reason = whyProtected(path, inputs);
    if (reason !== null) throw new UsageError(`${output} ${reason}, and would be lost. Name another file.`);
  }
  if (exists) accessSync(path, constants.W_OK);
  if (kind === 'file') accessSync(dirname(path), constants.W_OK);
  return destination;
}

export async function explainingFailure(output: string, work: () => Promise<unknown>): Promise<void> {
  try {
    await work();
  } catch (error) {
    // A reader that stops early, such as head, is no error.
    if ((error as NodeJS.ErrnoException).code !== 'EPIPE') throw cantWrite(output, describeFileError(error));
  }
}

/** Fails now if the writing would fail later, after minutes of reading. */
export function checkOutput(output: string, inputs: readonly string[]): Promise<void> {
  return explainingFailure(output, () => allowedDestination(output, inputs));
}

/** Through a stream of its own, so that it is not closed. Its listener in the command line reports a failure. */
async function toStandardStream(content: Content, standard: NodeJS.WriteStream): Promise<void> {
  const stream = new Writable({ write: (piece, _, done) => standard.write(piece, done) });
  await writeContent(content, stream).catch((error: NodeJS.ErrnoException) => {
    if (error.syscall !== 'write' || standard !== process.stdout) throw error;
  });
}

/** A descriptor, a pipe or a device is written directly. A link stays, and the file that it names is replaced. */
export function writeOutput(output: string, content: Content, inputs: readonly string[]): Promise<void> {
  return explainingFailure(output, async () => {
    const destination = await allowedDestination(output, inputs);
    if (destination.kind === 'file') return replaceFile(destination.path, content);
    if (destination.kind !== 'descriptor') return writeContent(content, createWriteStream(destination.path));
    const { descriptor } = destination;
    if (descriptor === 1) return toStandardStream(content, process.stdout);
    if (descriptor === 2) return toStandardStream(content, process.stderr);
    return writeContent(content, createWriteStream(output, { fd: descriptor, autoClose: false }));
  });
}
