/** What is unknown adds nothing. */
export function sumOf<T>(items: Iterable<T>, value: (item: T) => number | null): number {
  let sum = 0;
  for (const item of items) sum += value(item) ?? 0;
  return sum;
}
