// When a report suggests `run --trace`.
import { couldAddTrace, rulesOutTracing } from '../../model/platforms';
import type { Summary } from '../../model/types';
import { isWorthShowing } from '../../model/unattributed';

/** Tracing takes their privilege away, and polling does not notice that they are set-id. */
const SET_ID_ROLE = /^(sudo|su|doas|pkexec)( |$)/;
/** A parent's account of its children moves in steps of 10 ms, and the ends of those that were seen add to it. */
const LEAST_MISSED_MS = 30;

export function traceAdvice(summary: Summary): string[] {
  const { sources, processes, gaps, roles, unattributedMs } = summary;
  const possible =
    couldAddTrace(summary) &&
    !gaps.some(({ reason }) => rulesOutTracing(reason)) &&
    !roles.some(({ name }) => SET_ID_ROLE.test(name));
  const missed = sources.includes('processEvents')
    ? gaps.some(({ reason }) => reason === 'events-lost')
    : unattributedMs >= LEAST_MISSED_MS && isWorthShowing(unattributedMs, summary);
  return possible && missed && !processes.complete
    ? ['To see every process, use `procscope run --trace`. It needs no root.']
    : [];
}
