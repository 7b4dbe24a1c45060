export type Group<T> = [T, ...T[]];

/** Adds an item to its group, which is made if it is the first. */
export function addTo<K, T>(groups: Map<K, Group<T>>, key: K, item: T): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

/** The value that was made for this key, which is made now if there is none. */
export function once<K, T>(
  made: { get(key: K): T | undefined; set(key: K, value: T): unknown },
  key: K,
  make: () => T,
): T {
  const value = made.get(key) ?? make();
  made.set(key, value);
  return value;
}

/** Groups in the order of their first items. */
export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => unknown): Group<T>[] {
  const groups = new Map<unknown, Group<T>>();
  for (const item of items) addTo(groups, keyOf(item), item);
  return [...groups.values()];
}

/** The first item with each key, in order. */
export function firstOfEach<T>(items: Iterable<T>, keyOf: (item: T) => unknown): T[] {
  return groupBy(items, keyOf).map(([first]) => first);
}
