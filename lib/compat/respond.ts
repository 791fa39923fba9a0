/** Gives a result to a callback if there is one. What that throws is an uncaught exception, as with the originals. */
export function respond<T>(result: Promise<T>, callback: unknown): Promise<T> | undefined {
  if (typeof callback !== 'function') return result;
  result.then(
    (value) => process.nextTick(callback, null, value),
    (error: unknown) => process.nextTick(callback, error),
  );
  return undefined;
}
