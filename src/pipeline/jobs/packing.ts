/** A summary as plain data. Serialising loses classes, and recurses as deep as a tree goes. */
import type { PackedTree } from '../../analysis/call-tree.js';
import { type CodeSums, packCodeSums, unpackCodeSums } from '../../analysis/code-sums.js';
import type { GpuSummary, GpuUser } from '../../analysis/gpu/summary.js';
import type { Summary } from '../../analysis/summary.js';
import { GpuActivity } from '../../model/gpu.js';
import { Tally } from '../../model/tally.js';

/** Each tally as its rows. */
type PackedActivity = Record<string, unknown>;

export interface PackedSummary extends Omit<Summary, keyof CodeSums | 'gpu'>, CodeSums<PackedTree> {
  gpu: Omit<GpuSummary, 'users' | 'total'> & {
    users: (Omit<GpuUser, 'activity'> & { activity: PackedActivity })[];
    total: PackedActivity;
  };
}

function packActivity(activity: GpuActivity): PackedActivity {
  return Object.fromEntries(
    Object.entries(activity).map(([name, value]) => [name, value instanceof Tally ? value.rows : value]),
  );
}

function unpackActivity(packed: PackedActivity): GpuActivity {
  const activity = new GpuActivity();
  for (const [name, empty] of Object.entries(activity)) {
    if (empty instanceof Tally) for (const row of packed[name] as object[]) empty.add(row);
    else Object.assign(activity, { [name]: packed[name] });
  }
  return activity;
}

export function packSummary({ gpu, ...plain }: Summary): PackedSummary {
  const users = gpu.users.map((user) => ({ ...user, activity: packActivity(user.activity) }));
  return { ...plain, ...packCodeSums(plain), gpu: { ...gpu, users, total: packActivity(gpu.total) } };
}

export function unpackSummary({ gpu, ...plain }: PackedSummary): Summary {
  const users = gpu.users.map((user) => ({ ...user, activity: unpackActivity(user.activity) }));
  return { ...plain, ...unpackCodeSums(plain), gpu: { ...gpu, users, total: unpackActivity(gpu.total) } };
}
