/** In the order in which the keys first come. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

export function byRole<Process extends { role: string }>(processes: Iterable<Process>): Map<string, Process[]> {
  return groupBy(processes, ({ role }) => role);
}
