// What a command left running when it ended.
import { formatBytes, formatCount, plural } from '../../model/format';
import { byRole } from '../../model/group';
import { sumOf } from '../../model/sum';
import type { Tree } from '../../model/tree';
import type { Finding } from '../../model/types';
import type { CaptureState } from '../stream';
import { type Detector, nameOf, type Report, toFinding } from './detector';

const MOST_NAMED = 3;
const MOST_PIDS = 100;

function findOrphans({ processes, timeMs }: Tree): Finding[] {
  const left = [...byRole(processes.values()).values()].sort((a, b) => b.length - a.length).flat();
  const [first] = left;
  if (!first) return [];
  const named = left.slice(0, MOST_NAMED).map((process) => nameOf(process));
  const others = left.length > MOST_NAMED ? ` and ${formatCount(left.length - MOST_NAMED)} more` : '';
  const rssBytes = sumOf(left, ({ counters }) => counters.rssBytes) || null;
  const memory = rssBytes === null ? '' : `, with ${formatBytes(rssBytes)} of RSS`;
  const finding = toFinding('orphans', {
    severity: 'note',
    role: first.role,
    startMs: Math.min(first.startMs, timeMs),
    endMs: timeMs,
    sentences: [
      `The command left ${plural(left.length, 'process', 'processes')} running${memory}: ${named.join(', ')}${others}.`,
      'End any that should not outlive it.',
    ],
    evidence: { processes: left.length, pids: left.slice(0, MOST_PIDS).map(({ pid }) => pid), rssBytes },
  });
  return [finding];
}

export function orphans(report: Report, capture: CaptureState): Detector {
  return {
    end() {
      if (capture.commandEnded) findOrphans(capture.tree).forEach(report);
    },
    unchecked: () => (capture.commandEnded ? undefined : 'no command was run to its end'),
  };
}
