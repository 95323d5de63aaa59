/** From logs, scripts and binaries to findings: gather the facts of all, then run the rules once. */
import { describeFileError, InputError } from '../model/errors.js';
import type { DoctorReport } from '../output/doctor.js';
import { isElf } from '../system/elf/file.js';
import { examineBinaries, openBinary } from './doctor-binary.js';
import { Examination } from './doctor-examination.js';
import { type ProfileFile, readText } from './doctor-text.js';

async function readInput(examination: Examination, path: string): Promise<ProfileFile[]> {
  if (path === '-' || !isElf(path)) return readText(examination, path);
  examination.binaries.push(openBinary(path));
  return [];
}

/** It goes on with the inputs that could be read, and names the others. */
export async function examineFiles(paths: readonly string[]): Promise<DoctorReport> {
  const examination = new Examination();
  const distinct = [...new Set(paths)];
  const profiles: ProfileFile[] = [];
  const failures: InputError[] = [];
  for (const path of distinct) {
    try {
      profiles.push(...(await readInput(examination, path)));
    } catch (error) {
      if (error instanceof InputError) failures.push(error);
      else
        failures.push(
          new InputError(
            `can't read ${path}: ${describeFileError(error)}. Check the path and its permissions.`,
          ),
        );
    }
  }
  if (failures.length === distinct.length) throw failures[0];
  examination.notes.push(
    ...failures.map(({ message }) => ({ id: 'unreadable-file', message: `Left out: ${message}` })),
  );
  await examineBinaries(examination);
  if (profiles.length > 0) {
    // Loaded only now, so that a plain log doesn't wait for the importers' libraries.
    const { examineProfiles } = await import('./doctor-profiles.js');
    await examineProfiles(examination, profiles);
  }
  return examination.conclude();
}
