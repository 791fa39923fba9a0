// Processes that end by a fault.
import { formatCount, formatMs } from '../../model/format';
import type { ExitRecord } from '../../model/records';
import type { ProcessNode } from '../../model/tree';
import type { CaptureState } from '../stream';
import { type Detector, isWindows, nameOf, type Report, toFinding } from './detector';
import { crashOf, isUnknown, whyEndsAreUnknown } from './statuses';

/** A configure script or a test crashes a brief program or two on purpose. */
const FEWEST_FAULTS = 3;
const FEWEST_ABORTS = 10;
/** One that aborts sooner, or as a fork, may be a test's own. */
const LEAST_LIFE_OF_A_PROGRAM_MS = 50;
const LEAST_FAULTY_SHARE = 0.25;
const LONG_LIFE_MS = 5000;
const MOST_ROLES = 1000;

interface Tally {
  ended: number;
  crashed: number;
  faulted: number;
  aborted: number;
  firstMs: number;
  isWarning: boolean;
}

export function crashes(report: Report, capture: CaptureState): Detector {
  const tallies = new Map<string, Tally>();
  let unknown = 0;

  const exit = (process: ProcessNode, record: ExitRecord): void => {
    if (isUnknown(record)) return void unknown++;
    const { role, pid, born, startMs, parentId, orphaned } = process;
    const { timeMs, exitCode, exitSignal } = record;
    const tally = tallies.get(role) ?? { ended: 0, crashed: 0, faulted: 0, aborted: 0, firstMs: 0, isWarning: false };
    if (tallies.size < MOST_ROLES) tallies.set(role, tally);
    tally.ended++;
    const crash = crashOf(record);
    if (!crash) return;
    if (tally.crashed++ === 0) tally.firstMs = timeMs;
    if (crash.isFault) tally.faulted++;
    else if (!process.resources.forked && timeMs - startMs >= LEAST_LIFE_OF_A_PROGRAM_MS) tally.aborted++;
    const least = LEAST_FAULTY_SHARE * tally.ended;
    const wasServing = !born || timeMs - startMs >= LONG_LIFE_MS || (parentId === null && !orphaned);
    tally.isWarning ||=
      wasServing || tally.faulted >= Math.max(FEWEST_FAULTS, least) || tally.aborted >= Math.max(FEWEST_ABORTS, least);
    const what =
      tally.crashed === 1
        ? `${nameOf(process)} crashed with ${crash.cause} at ${formatMs(timeMs)}.`
        : `${formatCount(tally.crashed)} processes of ${role} crashed between ${formatMs(tally.firstMs)} and ${formatMs(timeMs)}, the last (pid ${pid}) with ${crash.cause}.`;
    const where = isWindows(capture.start)
      ? 'Its error output or the Application event log may say where.'
      : 'Its error output may say where, or run it again after `ulimit -c unlimited` for a core dump.';
    report(
      toFinding('crash', {
        severity: tally.isWarning ? 'warning' : 'note',
        role,
        startMs: tally.firstMs,
        endMs: timeMs,
        sentences: [what, ...(tally.isWarning ? [] : ['A test may do that on purpose.']), where],
        evidence: { processes: tally.crashed, pid, exitSignal, exitCode },
      }),
    );
  };

  return { exit, unchecked: () => whyEndsAreUnknown(unknown, capture) };
}
