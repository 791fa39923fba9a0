// A process that does not wait for children that have ended.
import { formatCount, formatMs } from '../../model/format';
import { isWindows } from '../../model/platforms';
import type { ProcessNode, Tree } from '../../model/tree';
import type { Finding } from '../../model/types';
import type { CaptureState } from '../stream';
import { type Detector, ifShorterThan, nameOf, NOTE_MS, type Report, toFinding, type Window } from './detector';

const FEWEST_FOR_A_NOTE = 20;
const FEWEST_FOR_A_WARNING = 100;

/** One that collects its children in order may be waiting for a slow one. It would start no more meanwhile. */
function mayCollectThem(parent: ProcessNode, sinceMs: number, { processes }: Tree): boolean {
  const children = [...processes.values()].filter(({ parentId }) => parentId === parent.id);
  return children.length > 0 && children.every(({ startMs }) => startMs < sinceMs + NOTE_MS);
}

function describe(
  parent: ProcessNode,
  sinceMs: number,
  { start, tree, toMs, parents }: Window,
  grew: boolean,
): Finding {
  const { zombies } = parent.resources;
  // Many a machine has an old heap of them, which does no harm.
  const isOld = start.wholeMachine && !grew;
  const isFault =
    zombies >= FEWEST_FOR_A_WARNING && !isOld && (parents.has(parent.id) || !mayCollectThem(parent, sinceMs, tree));
  return toFinding('zombies', {
    severity: isFault ? 'warning' : 'note',
    role: parent.role,
    startMs: sinceMs,
    endMs: toMs,
    sentences: [
      `${nameOf(parent)} has ${formatCount(zombies)} children that ended and that it has not waited for, and has had such zombies for ${formatMs(toMs - sinceMs)}.`,
      'Each holds a pid until then.',
      'Make it wait for them, or if it only adopted them as pid 1 of a container, run it under an init.',
    ],
    evidence: { pid: parent.pid, zombies },
  });
}

export function zombies(report: Report, capture: CaptureState): Detector {
  const parents = new Map<ProcessNode, { sinceMs: number; first: number }>();
  return {
    resources({ id, zombies }) {
      const parent = capture.tree.process(id);
      if (zombies < FEWEST_FOR_A_NOTE) parents.delete(parent);
      else if (!parents.has(parent)) parents.set(parent, { sinceMs: capture.tree.timeMs, first: zombies });
    },
    exit: (process) => void parents.delete(process),
    window(window) {
      for (const [parent, { sinceMs, first }] of parents)
        if (window.toMs - sinceMs >= NOTE_MS)
          report(describe(parent, sinceMs, window, parent.resources.zombies > first));
    },
    unchecked: () => (isWindows(capture.start) ? undefined : ifShorterThan(NOTE_MS + 1000, capture)),
  };
}
