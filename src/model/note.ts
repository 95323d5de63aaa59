/** Something that the reader of a report should know: what is missing or estimated, why, and the remedy. */
export interface Note {
  /** Kebab-case and stable. */
  id: string;
  message: string;
}

/** The id of a note that belongs with the verdict: the run was slow, though not by a fault of its own. */
export const STARVATION_NOTE = 'waited-for-cpu';

/** The ids of the notes that say that a run failed. They come first. */
export const FAILURE_NOTES = {
  exitStatus: 'exit-status',
  commandFailed: 'command-failed',
  newestNotRecorded: 'newest-not-recorded',
} as const;

export function isFailureNote({ id }: Note): boolean {
  return Object.values<string>(FAILURE_NOTES).includes(id);
}
