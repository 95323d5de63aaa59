/** Up to 64 bytes, a typed array is made on the JavaScript heap, which is many times quicker. */
const SMALLEST_CAPACITY = 8;
/** Each larger array is slow to make, whatever its size. */
const FIRST_GROWTH = 256;

function doubled<Values extends Float64Array | Int32Array>(
  values: Values,
  Kind: new (length: number) => Values,
): Values {
  const larger = new Kind(Math.max(FIRST_GROWTH, values.length * 2));
  larger.set(values);
  return larger;
}

/** A growing list of numbers, stored without an object for each. */
export class Column {
  private values = new Float64Array(SMALLEST_CAPACITY);
  length = 0;

  push(value: number): void {
    if (this.length === this.values.length) this.values = doubled(this.values, Float64Array);
    this.values[this.length++] = value;
  }

  /** `row` is from 0 to below `length`. One read outside the array makes V8 compile every caller for that case. */
  get(row: number): number {
    return this.values[row] as number;
  }

  set(row: number, value: number): void {
    this.values[row] = value;
  }

  add(row: number, amount: number): void {
    this.values[row] = (this.values[row] as number) + amount;
  }

  toArray(): Float64Array {
    return this.values.slice(0, this.length);
  }
}

/** A `Column` of rows of another table, or other 32-bit integers, in half the memory. It is a class of
 * its own so that each `get` meets one kind of array, which keeps it fast. */
export class IndexColumn {
  private values = new Int32Array(SMALLEST_CAPACITY);
  length = 0;

  push(value: number): void {
    if (this.length === this.values.length) this.values = doubled(this.values, Int32Array);
    this.values[this.length++] = value;
  }

  get(row: number): number {
    return this.values[row] as number;
  }

  set(row: number, value: number): void {
    this.values[row] = value;
  }

  toArray(): Int32Array {
    return this.values.slice(0, this.length);
  }
}

/** Parallel columns of one length. */
export type Table<Name extends string> = Record<Name, Column>;

export function createTable<const Name extends string>(...names: Name[]): Table<Name> {
  const table = {} as Table<Name>;
  for (const name of names) table[name] = new Column();
  return table;
}

/** For small tables. Loops over millions of rows push to each column themselves. */
export function addRow<Name extends string>(table: Table<Name>, row: Record<Name, number>): void {
  for (const name in table) table[name as Name].push(row[name as Name]);
}

/** Keeps its memory, to be filled again. */
export function clearTable(table: Record<string, Column | IndexColumn>): void {
  for (const column of Object.values(table)) column.length = 0;
}
