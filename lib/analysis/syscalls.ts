import type { CallCount } from '../model/records';
import { sumOf } from '../model/sum';
import type { Syscall } from '../model/types';

const total = (calls: readonly CallCount[]): number => sumOf(calls, ({ count }) => count);

export function summarizeCalls(calls: readonly CallCount[]): Syscall[] {
  const names = [...new Set(calls.map(({ name }) => name))];
  const summaries = names.map((name): Syscall => {
    const own = calls.filter((call) => call.name === name);
    const returned = own.filter(({ atOnce }) => atOnce !== null);
    const mostly = (test: (call: CallCount) => boolean): boolean => 2 * total(returned.filter(test)) > total(returned);
    return {
      name,
      share: total(own) / total(calls),
      returnsAtOnce: returned.length === 0 ? null : mostly(({ atOnce }) => atOnce === true),
      error: own.find(({ error }) => error !== null && mostly((call) => call.error === error))?.error ?? null,
    };
  });
  return summaries.sort((a, b) => b.share - a.share);
}

/** Each call that we looked at stopped the thread twice, which the kernel counts as going to sleep. */
export function ownWakeups(wakeups: number | null, calls: readonly CallCount[] | null): number | null {
  return wakeups === null ? null : Math.max(0, wakeups - 2 * total(calls ?? []));
}
