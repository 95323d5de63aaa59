/** Input that can't be used. The message is one line that names the cause and the remedy; exit status 1. */
export class InputError extends Error {}

/** A wrong command line; exit status 2. */
export class UsageError extends Error {}

/** The operating system's reason, such as "no such file or directory". Any other error is thrown on. */
export function describeFileError(error: unknown): string {
  if (!(error instanceof Error) || !('syscall' in error)) throw error;
  return /^\w+: ([^,]+)/.exec(error.message)?.[1] ?? error.message;
}

/**
 * An importer's "my format, but it can't be used". The message follows the path, and gives the cause and the remedy:
 * `is cut short in its header. Copy it again.`
 */
export class BrokenInput extends Error {}

/** An InputError already names its cause, and is given back as it is. */
export function cantRead(path: string, error: unknown): InputError {
  if (error instanceof InputError) return error;
  return new InputError(
    `can't read ${path}: ${describeFileError(error)}. Check the path and its permissions.`,
  );
}
