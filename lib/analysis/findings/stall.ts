// A tree in which nothing runs.
import { formatCount, formatMs } from '../../model/format';
import type { ProcessNode } from '../../model/tree';
import type { Finding } from '../../model/types';
import type { CaptureState } from '../stream';
import { type Detector, ifShorterThan, nameOf, NOTE_MS, type Report, toFinding, type Window } from './detector';
import { isRunning } from './evidence/effort';

/** Of a core, which leaves room for a runtime's own timers. */
const MOST_SHARE = 0.001;
const MOST_NAMED = 4;
const MOST_WAITS = 20;

const LOCK = /futex|lock_|_lock|flock|semtimedop|pipe_write|wait_for_partner|fifo_open|WrAlertByThreadId|WrKeyedEvent/;
export const TIMER = /nanosleep|DelayExecution/;
export const INPUT = /tty_read|wait_woken|pipe_read|pipe_wait|unix_stream_(read|data)/;

function mainWait({ threads, pid, counters }: ProcessNode): string | null {
  const all = Array.from(threads);
  return counters.state === 'stopped' ? 'stopped' : ((all.find(({ tid }) => tid === pid) ?? all[0])?.waitingIn ?? null);
}

const readsInput = ({ threads }: ProcessNode): boolean =>
  Array.from(threads).some(({ waitingIn }) => INPUT.test(waitingIn ?? ''));

function isStuck(process: ProcessNode): boolean {
  const { state } = process.counters;
  return state === 'blocked' || state === 'stopped' || (LOCK.test(mainWait(process) ?? '') && !readsInput(process));
}

/** Those that look stuck first. None if the tree is plainly waiting for a timer, or for one answer at a prompt. */
function findWaiters(processes: ProcessNode[]): ProcessNode[] {
  if (processes.some(isRunning)) return [];
  const stuck = processes.filter(isStuck);
  const rests =
    processes.some((process) => TIMER.test(mainWait(process) ?? '')) || processes.filter(readsInput).length === 1;
  return stuck.length === 0 && rests ? [] : [...new Set([...stuck, ...processes])];
}

function describe(first: ProcessNode, waiters: ProcessNode[], sinceMs: number, toMs: number): Finding {
  const named = waiters.slice(0, MOST_NAMED).map((process) => {
    const wait = mainWait(process);
    return `${nameOf(process)} ${wait === 'stopped' ? 'is stopped' : wait ? `waits in ${wait}` : 'is asleep'}`;
  });
  const others = waiters.length > MOST_NAMED ? `, and there are ${formatCount(waiters.length - MOST_NAMED)} more` : '';
  const since = sinceMs === 0 ? 'the capture began' : formatMs(sinceMs);
  return toFinding('stall', {
    severity: 'note',
    role: first.role,
    startMs: sinceMs,
    endMs: toMs,
    sentences: [
      `Next to nothing has run since ${since}, for ${formatMs(toMs - sinceMs)}: ${named.join(', ')}${others}.`,
      `Unless it is waiting for a client, a timer or you, the stacks of pid ${first.pid} in a debugger show what holds it up.`,
    ],
    evidence: {
      durationMs: Math.round(toMs - sinceMs),
      processes: waiters.length,
      waits: waiters
        .slice(0, MOST_WAITS)
        .map((process) => ({ pid: process.pid, role: process.role, waitingIn: mainWait(process) })),
    },
  });
}

export function stalls(report: Report, capture: CaptureState): Detector {
  let sinceMs = 0;
  let revision: number | undefined;
  let waiters: ProcessNode[] | undefined;
  const search = ({ start, tree, fromMs, toMs, cpuMs }: Window): void => {
    if (start.wholeMachine) return;
    if (cpuMs > MOST_SHARE * (toMs - fromMs) || (revision ?? tree.revision) !== tree.revision) {
      sinceMs = toMs;
      waiters = undefined;
    }
    revision = tree.revision;
    if (toMs - sinceMs < NOTE_MS) return;
    // An idle tree is walked once.
    waiters ??= findWaiters([...tree.processes.values()]);
    if (waiters[0]) report(describe(waiters[0], waiters, sinceMs, toMs));
  };
  const unchecked = (): string | undefined =>
    capture.start.wholeMachine ? 'most of a machine is always waiting' : ifShorterThan(NOTE_MS, capture);
  return { window: search, unchecked };
}
