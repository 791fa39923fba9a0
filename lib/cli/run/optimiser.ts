// V8's optimiser takes a tenth of a second to compile the analysis, which only a long capture wins back. The process is
// the command's own, so it may decide that. The library never does.
import { setFlagsFromString } from 'node:v8';

const BREAK_EVEN_MS = 10_000;

/** Holds the optimiser back until the capture has ended, or has lasted long enough. */
export function deferOptimiser(done: Promise<unknown>): void {
  const resume = (): void => setFlagsFromString('--opt');
  setFlagsFromString('--no-opt');
  setTimeout(resume, BREAK_EVEN_MS).unref();
  done.then(resume, resume);
}
