import type { Listing } from './page-data.js';

/** Characters of JSON, before compression. Rows are measured, not counted, since a name can be of any length. */
export const ROOM = { table: 600_000, perRank: 4_000_000, source: 1_000_000 };

/** Rows from the top, until the room is used up. One that would take over half of it is passed over. */
export function cut<Row>(rows: readonly Row[], room = ROOM.table): Listing<Row> {
  const kept: Row[] = [];
  let left = room;
  for (const row of rows) {
    const size = JSON.stringify(row).length;
    if (size > room / 2) continue;
    left -= size;
    if (left < 0) break;
    kept.push(row);
  }
  return { rows: kept, leftOut: rows.length - kept.length };
}

/** For rows that are in order of rank: those that matter get room first, and the order stays. */
export function cutFavouring<Row>(rows: readonly Row[], matters: (row: Row) => boolean): Listing<Row> {
  const favoured = [...rows.filter(matters), ...rows.filter((row) => !matters(row))];
  const kept = new Set(cut(favoured, ROOM.perRank).rows);
  return { rows: rows.filter((row) => kept.has(row)), leftOut: rows.length - kept.size };
}
