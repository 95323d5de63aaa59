import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { firstPart, Part } from '../../src/model/profile.js';
import { readProfile } from '../../src/sources/recording/process-file.js';
import { compile, DEBIAN_OPEN_MPI, launch, MPIS, needsMpi, SPINNING_OPEN_MPI } from '../support/mpi.js';
import { record } from '../support/programs.js';
import { jsonReport } from '../support/ranklens.js';

async function chatter(mpi, trips, flags = []) {
  const program = await compile(mpi, join(import.meta.dirname, 'programs/chatter.c'));
  const folder = await record(launch(mpi, 2, [program, String(trips)]), { env: mpi.env, flags });
  const files = readdirSync(folder).flatMap((name) => (name.endsWith('.rlens') ? join(folder, name) : []));
  return { folder, files, ...messageEnds(files.map(readProfile)) };
}

/** Each end of each message by its identity, with its call's times on the node's clock. */
function messageEnds(profiles) {
  const ends = { sends: new Map(), receives: new Map() };
  for (const { info, timeline, communicators } of profiles) {
    const { calls, parts } = timeline;
    const { rank } = info.world.place;
    const origin = Number(info.startMonotonicNs);
    for (let call = 0; call < calls.exit.length; call++) {
      for (let part = firstPart(timeline, call); part < calls.partsEnd.get(call); part++) {
        const kind = parts.kind.get(part);
        const isSend = kind === Part.send || kind === Part.sendStarted;
        if (!isSend && kind !== Part.received) continue;
        const route = isSend ? [rank, parts.peer.get(part)] : [parts.peer.get(part), rank];
        const key = [
          communicators.get(parts.communicator.get(part)).id,
          route,
          parts.tag.get(part),
          parts.number.get(part),
        ];
        const times = { enter: origin + calls.enter.get(call), exit: origin + calls.exit.get(call) };
        (isSend ? ends.sends : ends.receives).set(key.join(), times);
      }
    }
  }
  return ends;
}

for (const mpi of MPIS) {
  it.skipIf(!needsMpi(mpi))(`gives both ends of a message one identity under ${mpi.name}`, async () => {
    const { sends, receives } = await chatter(mpi, 60);
    expect(sends.size).toBe(120);
    expect([...receives.keys()].sort()).toEqual([...sends.keys()].sort());
    const clockErrorNs = 20_000;
    for (const [key, send] of sends)
      expect(receives.get(key).exit + clockErrorNs).toBeGreaterThan(send.enter);
  });
}

describe.skipIf(!needsMpi(DEBIAN_OPEN_MPI))('past its budget', () => {
  it('the timeline stays bounded and keeps both ends of a stall, and totals stay exact', async () => {
    const trips = 250_000;
    const { folder, files, sends, receives } = await chatter(SPINNING_OPEN_MPI, trips, ['--budget', '1']);
    for (const file of files) expect(statSync(file).size).toBeLessThan(1_100_000);
    expect(sends.size).toBeLessThan(trips / 2);

    // The planted stall is the last. Load may add others, in which the sender was not late.
    const [stalled] = [...receives]
      .filter(([, { enter, exit }]) => exit - enter > 200e6)
      .sort(([, a], [, b]) => b.exit - a.exit);
    expect(sends.has(stalled[0])).toBe(true);

    const { mpi, run } = await jsonReport(folder);
    const exact = (name, count, bytesSent) => expect.objectContaining({ name, count, bytesSent });
    expect(mpi.calls).toContainEqual(exact('MPI_Send', trips, 8 * trips));
    expect(mpi.calls).toContainEqual(exact('MPI_Wait', 2 * trips, 0));
    expect(run.notes.map(({ id }) => id)).toContain('timeline-thinned');
    const half = await jsonReport(folder, '--from', String(run.elapsedSeconds / 2));
    expect(half.run.notes.map(({ id }) => id)).toContain('span-estimated');
  });
});
