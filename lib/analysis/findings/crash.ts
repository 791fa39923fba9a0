// Processes that end by a fault.
import { formatCount, formatMs } from '../../model/format';
import { isWindows } from '../../model/platforms';
import type { ExitRecord } from '../../model/records';
import type { ProcessNode } from '../../model/tree';
import type { Finding } from '../../model/types';
import type { CaptureState } from '../stream';
import { type Detector, nameOf, type Report, toFinding } from './detector';
import { crashOf, isUnknown, whyEndsAreUnknown } from './evidence/statuses';

/** A configure script or a test crashes a brief program or two on purpose. */
const FEWEST_FAULTS = 3;
const FEWEST_ABORTS = 10;
/** One that aborts sooner, or as a fork, may be a test's own. */
const LEAST_LIFE_OF_A_PROGRAM_MS = 50;
const LEAST_FAULTY_SHARE = 0.25;
const LONG_LIFE_MS = 5000;
const MOST_ROLES = 1000;

interface Tally {
  /** With a known status, and without. */
  ended: number;
  unknown: number;
  crashed: number;
  faulted: number;
  aborted: number;
  firstMs: number;
  isWarning: boolean;
  last?: { pid: number; cause: string; record: ExitRecord };
}

function count(tally: Tally, process: ProcessNode, record: ExitRecord): void {
  const crash = crashOf(record);
  tally.ended++;
  if (!crash) return;
  const { pid, born, startMs, parentId, orphaned, resources } = process;
  const lifeMs = record.timeMs - startMs;
  if (tally.crashed++ === 0) tally.firstMs = record.timeMs;
  if (crash.isFault) tally.faulted++;
  else if (!resources.forked && lifeMs >= LEAST_LIFE_OF_A_PROGRAM_MS) tally.aborted++;
  tally.last = { pid, cause: crash.cause, record };
  const least = LEAST_FAULTY_SHARE * tally.ended;
  const wasServing = !born || lifeMs >= LONG_LIFE_MS || (parentId === null && !orphaned);
  tally.isWarning ||=
    wasServing || tally.faulted >= Math.max(FEWEST_FAULTS, least) || tally.aborted >= Math.max(FEWEST_ABORTS, least);
}

function describe(
  role: string,
  tally: Tally,
  { pid, cause, record }: NonNullable<Tally['last']>,
  capture: CaptureState,
): Finding {
  const { crashed, unknown, firstMs, isWarning } = tally;
  const { timeMs, exitCode, exitSignal } = record;
  const what =
    crashed === 1
      ? `${nameOf({ role, pid })} crashed with ${cause} at ${formatMs(timeMs)}.`
      : `${formatCount(crashed)} processes of ${role} crashed between ${formatMs(firstMs)} and ${formatMs(timeMs)}, the last (pid ${pid}) with ${cause}.`;
  const doubt =
    unknown > 0
      ? [`More may have, as ${whyEndsAreUnknown(unknown, capture)}.`]
      : isWarning
        ? []
        : ['A test may do that on purpose.'];
  const where = isWindows(capture.start)
    ? 'Its error output or the Application event log may say where.'
    : 'Its error output may say where, or run it again after `ulimit -c unlimited` for a core dump.';
  return toFinding('crash', {
    severity: isWarning ? 'warning' : 'note',
    role,
    startMs: firstMs,
    endMs: timeMs,
    sentences: [what, ...doubt, where],
    evidence: { processes: crashed, pid, exitSignal, exitCode },
  });
}

export function crashes(report: Report, capture: CaptureState): Detector {
  const tallies = new Map<string, Tally>();
  let unknown = 0;

  const exit = (process: ProcessNode, record: ExitRecord): void => {
    const { role } = process;
    const tally = tallies.get(role) ?? {
      ended: 0,
      unknown: 0,
      crashed: 0,
      faulted: 0,
      aborted: 0,
      firstMs: 0,
      isWarning: false,
    };
    if (tallies.size < MOST_ROLES) tallies.set(role, tally);
    if (isUnknown(record)) {
      unknown++;
      tally.unknown++;
    } else {
      count(tally, process, record);
    }
    const { last } = tally;
    const isNews =
      last && (last.record === record || (isUnknown(record) && record.timeMs - last.record.timeMs <= LONG_LIFE_MS));
    if (isNews) report(describe(role, tally, last, capture));
  };

  return { exit, unchecked: () => whyEndsAreUnknown(unknown, capture) };
}
