/** The map's value for `key`, made and stored on first use. */
export function getOrCreate<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = create();
    map.set(key, value);
  }
  return value;
}

export function addTo<Key>(totals: Map<Key, number>, key: Key, amount: number): void {
  totals.set(key, (totals.get(key) ?? 0) + amount);
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) getOrCreate(groups, keyOf(item), () => []).push(item);
  return groups;
}

/** Moves `from`'s entries into `into`, combining those that both have. `from` must not be used afterwards. */
export function mergeMaps<Key, Value>(
  into: Map<Key, Value>,
  from: Map<Key, Value>,
  combine: (into: Value, from: Value) => void,
): void {
  for (const [key, value] of from) {
    const existing = into.get(key);
    if (existing === undefined) into.set(key, value);
    else combine(existing, value);
  }
}

export function sumOf<Item>(items: Iterable<Item>, valueFor: (item: Item) => number): number {
  let total = 0;
  for (const item of items) total += valueFor(item);
  return total;
}

/** At least `least`, also when there are no items. */
export function maxOf<Item>(
  items: Iterable<Item>,
  valueFor: (item: Item) => number,
  least = -Infinity,
): number {
  let largest = least;
  for (const item of items) largest = Math.max(largest, valueFor(item));
  return largest;
}

/** Infinity when there are no items. */
export function minOf<Item>(items: Iterable<Item>, valueFor: (item: Item) => number): number {
  return -maxOf(items, (item) => -valueFor(item));
}

/** By code unit, so that the order of a report does not depend on the locale. */
export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

/** How many of the values, which are in rising order, are at most `limit`. */
export function countAtOrBelow(values: Float64Array, limit: number): number {
  let low = 0;
  for (let high = values.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if ((values[middle] as number) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Works out a value once for each object, which must not change. */
export function memoised<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const values = new WeakMap<Key, Value>();
  return (key) => {
    let value = values.get(key);
    if (value === undefined) {
      value = compute(key);
      values.set(key, value);
    }
    return value;
  };
}
