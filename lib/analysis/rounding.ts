/** Readings are whole microseconds; this takes the noise of floating point off their sums. */
export function roundMs(ms: number): number {
  return Math.round(ms * 1000) / 1000;
}

export function round(value: number, digits = 1): number {
  return Number(value.toFixed(digits));
}
