/** session.uprof, the JSON file in which uProf 4 and later describe a run. */
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { quotePath } from '../../model/shell.js';
import type { Nanoseconds } from '../../model/units.js';
import { fileName } from '../cpu/frames.js';
import type { ImportedProfile } from '../imported.js';

export const SESSION_FILE = 'session.uprof';

/** Versions differ, so a part that does not fit is only missing. */
function lenient<Schema extends z.ZodType>(schema: Schema) {
  return schema.optional().catch(undefined);
}

const span = z.object({ start: z.number(), end: z.number() });
const rankEntry = span.extend({ pid: z.number(), totalRanks: lenient(z.number()) });

const sessionSchema = z.object({
  collection: z.object({
    events: lenient(z.object({ timerInterval: z.number().positive() })),
    /** In nanoseconds, on the clock of one host. */
    schedule: lenient(span.extend({ elapsed: lenient(z.number()), hostDurations: lenient(z.array(span)) })),
    target: lenient(z.object({ launchApp: z.string(), appArgs: lenient(z.string()) })),
  }),
  hpc: lenient(
    z.object({
      hostName: lenient(z.string()),
      'mpi-profiling': lenient(z.array(z.object({ mpiHost: z.string(), pidMetdata: z.array(rankEntry) }))),
    }),
  ),
  /** Written when translation ends. */
  generatedDBs: z.unknown().optional(),
});

export type Session = z.infer<typeof sessionSchema>;

/** Null when the folder has none, or one that can't be understood. */
export function readSession(folder: string): Session | null {
  const path = join(folder, SESSION_FILE);
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return null;
  try {
    return sessionSchema.safeParse(JSON.parse(new TextDecoder().decode(readFileSync(path)))).data ?? null;
  } catch (error) {
    if (error instanceof SyntaxError) return null;
    throw error;
  }
}

export function timerIntervalOf(session: Session | null): Nanoseconds | null {
  const milliseconds = session?.collection.events?.timerInterval;
  return milliseconds === undefined ? null : Math.round(milliseconds * 1e6);
}

function lengthOf({ start, end }: z.infer<typeof span>): Nanoseconds | null {
  return end > start ? end - start : null;
}

/** Fills in what the databases left unknown. */
export function addSessionFacts(session: Session | null, profile: ImportedProfile): void {
  if (session === null) return;
  const { schedule, target } = session.collection;
  const hosts = session.hpc?.['mpi-profiling'] ?? [];
  profile.program ??= fileName(target?.launchApp ?? '') || null;
  const spans = schedule?.hostDurations?.length ? schedule.hostDurations : schedule ? [schedule] : [];
  profile.elapsedNs ??= spans.reduce((longest, next) => Math.max(longest, lengthOf(next) ?? 0), 0) || null;

  const entries = hosts.flatMap(({ mpiHost, pidMetdata }) =>
    pidMetdata.map((entry) => ({ mpiHost, ...entry })),
  );
  profile.rankCount ??= entries.find(({ totalRanks = 0 }) => totalRanks > 0)?.totalRanks ?? null;
  const byPid = new Map(entries.map((entry) => [entry.pid, entry]));
  const byHostAndPid = new Map(entries.map((entry) => [`${entry.mpiHost} ${entry.pid}`, entry]));
  for (const process of profile.processes) {
    const entry = byHostAndPid.get(`${process.host} ${process.pid}`) ?? byPid.get(process.pid ?? -1);
    process.host ??= entry?.mpiHost ?? (hosts.length > 1 ? null : (session.hpc?.hostName ?? null));
    process.elapsedNs ??= entry === undefined ? profile.elapsedNs : lengthOf(entry);
  }
}

/** The ranklens command that records the same job. The program's arguments may hold secrets, and are not copied. */
export function recordCommand(session: Session | null, ranks: number): string {
  const target = session?.collection.target;
  const program = target?.launchApp ? quotePath(target.launchApp) : 'PROGRAM';
  const launcher = ranks > 1 ? `mpirun -np ${ranks} ` : session === null ? 'mpirun -np N ' : '';
  return `ranklens run -- ${launcher}${program}${target?.appArgs?.trim() ? ' ARGUMENTS' : ''}`;
}
