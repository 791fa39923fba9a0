// Ends the processes that a Sampler knows.
import type { ProcessNode } from '../model/tree';
import { endProcesses, type KillOptions, type KillResult } from './kill-tree';

/** A process can hand over to a child and end between a sample and the signal. The next sample has that orphan. */
const MOST_ROUNDS = 50;

/** `look` takes a fresh sample, and gives those to end. `starts` is the Decoder's. */
export async function endKnown(
  look: () => Promise<ProcessNode[]>,
  starts: ReadonlyMap<number, number>,
  { signal, graceMs }: Required<KillOptions>,
): Promise<KillResult> {
  const result: KillResult = { ended: [], survivors: [] };
  const tried = new Set<ProcessNode>();
  const untilMs = performance.now() + graceMs;
  let left = await look();
  for (let round = 0; left.length > 0 && round < MOST_ROUNDS; round++) {
    const seeds = left.map(({ id, pid }) => ({ pid, start: starts.get(id) ?? -1 }));
    const { ended, survivors } = await endProcesses(seeds, {
      signal,
      graceMs: Math.max(0, untilMs - performance.now()),
    });
    result.ended.push(...ended);
    result.survivors.push(...survivors);
    for (const process of left) tried.add(process);
    const surviving = new Set(result.survivors.map(({ pid }) => pid));
    left = (await look()).filter((process) => process.orphaned && !tried.has(process) && !surviving.has(process.pid));
  }
  result.survivors.push(...left.map(({ pid, name }) => ({ pid, name, reason: 'stuck' as const })));
  return result;
}
