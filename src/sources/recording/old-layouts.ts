/** Finds the recordings that other profilers' command lines made, at the paths that they were given. */
import { readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { isRecording } from './find-files.js';

/** `AMDuProfCLI collect -o DIR` records in a session folder inside DIR, as uProf does. */
function recordedSessions(path: string): string[] {
  try {
    const sessions = readdirSync(path).filter((name) => name.startsWith('AMDuProf-'));
    return sessions.map((name) => join(path, name)).filter(isRecording);
  } catch {
    return [];
  }
}

/** `vtune -result-dir DIR` links DIR.HOST to DIR for each node, and `DIR.*` must not count the ranks again. */
function identityOf(path: string): string {
  return isRecording(path) ? realpathSync.native(path, 'latin1') : path;
}

/** Any other path is kept as it is. */
export function recordingsAt(paths: readonly string[]): string[] {
  const found = paths.flatMap((path) => {
    const sessions = isRecording(path) ? [] : recordedSessions(path);
    return sessions.length > 0 ? sessions : [path];
  });
  return [...new Map(found.map((path) => [identityOf(path), path])).values()];
}
