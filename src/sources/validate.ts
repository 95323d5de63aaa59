/** Runs after every importer, so that no figure that can't be true reaches a report. */

import { BrokenInput } from '../model/errors.js';
import { sumGpu } from '../model/gpu-sums.js';
import { known, MAX_RANKS } from '../model/units.js';
import type { ImportedProfile } from './imported.js';
import type { ProfileBuilder } from './profile-builder.js';

function checkAmounts(row: object, what: string): void {
  for (const [field, value] of Object.entries(row)) {
    if (typeof value !== 'number' || (Number.isFinite(value) && value >= 0)) continue;
    const name = 'name' in row ? ` ${row.name}` : '';
    throw new BrokenInput(
      `has an impossible figure (${field} ${value} in ${what}${name}), so it is damaged. Copy or export it again.`,
    );
  }
}

/** In the columns of calls, NaN stands for an amount that is not given. */
function checkMeasurements({ functions, totals: { samples, calls }, gpu }: ProfileBuilder): void {
  const { kernels, transfers, transferSites, memsets, unified, apiCalls, ranges, constructs } = sumGpu(
    gpu.profile,
    null,
  );
  const tallies = {
    functions,
    kernels,
    transfers,
    transferSites,
    memsets,
    unified,
    apiCalls,
    ranges,
    constructs,
  };
  for (const [what, { rows }] of Object.entries(tallies)) for (const row of rows) checkAmounts(row, what);
  for (let row = 0; row < samples.stack.length; row++)
    checkAmounts({ cpuNs: samples.cpuNs.get(row), weight: samples.weight.get(row) }, 'the samples');
  for (let row = 0; row < calls.site.length; row++) {
    const [count, bytes] = [known(calls.count.get(row)), known(calls.bytes.get(row))];
    checkAmounts({ ns: calls.ns.get(row), count, bytes }, 'the MPI calls');
  }
}

export function validate(profile: ImportedProfile): void {
  for (const row of [profile, profile.stated, profile.stated.meanTimes, ...profile.peers])
    checkAmounts(row, 'the summary');
  checkMeasurements(profile.job);
  for (const process of profile.processes) {
    checkAmounts(process, 'a process');
    checkAmounts(process.times, 'a process');
    checkMeasurements(process);
  }
  const ranks = [profile.rankCount, ...profile.processes.map(({ rank }) => rank)];
  const impossible = ranks.find((rank) => rank !== null && !(Number.isInteger(rank) && rank <= MAX_RANKS));
  if (impossible !== undefined)
    throw new BrokenInput(
      `has an impossible rank, ${impossible}, so it is damaged. Copy or export it again.`,
    );
  const figure = profile.stated.figures.find(({ value }) => !Number.isFinite(value));
  if (figure !== undefined)
    throw new BrokenInput(`has no number for "${figure.name}", so it is damaged. Copy or export it again.`);
}
