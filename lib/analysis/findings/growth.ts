// A process that takes ever more memory, threads or descriptors.
import { formatBytes, formatCount, formatMs } from '../../model/format';
import { isWindows, traitsOf } from '../../model/platforms';
import { sumOf } from '../../model/sum';
import type { ProcessNode, Tree } from '../../model/tree';
import type { Finding, GrowthFinding } from '../../model/types';
import { round } from '../rounding';
import type { CaptureState } from '../stream';
import { type Detector, ifShorterThan, nameOf, type Report, toFinding, type Window } from './detector';
import { type High, Highs } from './evidence/highs';

/** Longer spans are tried too, each twice the last. Near a limit, half of this is enough. */
const SHORTEST_SPAN_MS = 8000;
const LEAST_RISE_SHARE = 0.2;
/** A compiler's heap grows for as long as it computes, so the memory of a hot process must grow for this long. */
const SHORTEST_HOT_SPAN_MS = 120_000;
const HOT_SHARE = 0.5;
/** A limit is near at this share of it. A warm-up rises as fast as a leak, so nothing is extrapolated. */
const NEAR_SHARE = 0.8;

interface Resource {
  name: GrowthFinding['evidence']['resource'];
  leastRise: number;
  read(process: ProcessNode): number | null;
  limit(process: ProcessNode, tree: Tree): number | null | undefined;
  format(value: number): string;
}

/** Threads and descriptors take memory too, so they come first. */
const RESOURCES: Resource[] = [
  {
    name: 'threads',
    leastRise: 20,
    read: ({ counters }) => counters.threadCount,
    limit: ({ cgroupId }, tree) => tree.cgroups.get(cgroupId ?? -1)?.taskLimit,
    format: formatCount,
  },
  {
    name: 'descriptors',
    leastRise: 100,
    read: ({ resources }) => resources.descriptors,
    limit: ({ resources }) => resources.descriptorLimit,
    format: formatCount,
  },
  {
    name: 'memory',
    leastRise: 50e6,
    read: ({ counters: { privateBytes, rssBytes }, resources }) =>
      privateBytes ?? (rssBytes && Math.max(0, rssBytes - (resources.sharedBytes ?? 0))),
    limit: ({ cgroupId }, tree) => tree.cgroups.get(cgroupId ?? -1)?.memoryLimitBytes,
    format: formatBytes,
  },
];

interface Rise {
  from: High;
  to: High;
  spanMs: number;
  perSecond: number;
  limit: number | null;
  isNear: boolean;
  /** Whether it is the memory of a process that is hot, and has not been for long. */
  mayBeWork: boolean;
}

/** The longest that counts. */
function findRise(resource: Resource, highs: Highs, limit: number | null): Rise | undefined {
  const to = highs.last;
  let found: Rise | undefined;
  for (let spanMs = SHORTEST_SPAN_MS / 2; spanMs <= highs.ageMs; spanMs *= 2) {
    const from = highs.steadySince(spanMs);
    if (!from) continue;
    const rise = to.value - from.value;
    const perSecond = (1000 * rise) / spanMs;
    const isNear = limit !== null && to.value >= NEAR_SHARE * limit;
    const leastRise = Math.max(LEAST_RISE_SHARE * from.value, Math.min(resource.leastRise, (limit ?? Infinity) / 4));
    const computes = resource.name === 'memory' && to.wantedMs - from.wantedMs >= HOT_SHARE * spanMs;
    const mayBeWork = computes && spanMs < SHORTEST_HOT_SPAN_MS;
    if (rise >= leastRise && (isNear || spanMs >= SHORTEST_SPAN_MS))
      found = { from, to, spanMs, perSecond, limit, isNear, mayBeWork };
  }
  return found;
}

function describe(process: ProcessNode, resource: Resource, rise: Rise, { start }: Window): Finding {
  const { from, to, spanMs, perSecond, limit, isNear, mayBeWork } = rise;
  const { name } = resource;
  const what = name === 'descriptors' && isWindows(start) ? 'handles' : name;
  const isSlow = perSecond < resource.leastRise / 50;
  const rate = isSlow ? `${resource.format(60 * perSecond)} a minute` : `${resource.format(perSecond)} a second`;
  const next = {
    memory: 'a heap profile of it shows what is kept',
    threads: `\`procscope top ${process.pid}\` shows what they wait in`,
    descriptors: `\`${traitsOf(start).descriptorLister(process.pid)}\` shows what is left open`,
  }[name];
  return toFinding('growth', {
    severity: isNear && !mayBeWork ? 'warning' : 'note',
    role: process.role,
    startMs: round(to.timeMs - spanMs),
    endMs: to.timeMs,
    sentences: [
      `The ${what} of ${nameOf(process)} grew steadily from ${resource.format(from.value)} to ${resource.format(to.value)} in ${formatMs(spanMs)}, by ${rate}.`,
      ...(isNear && limit !== null ? [`The limit of ${resource.format(limit)} is near.`] : []),
      `If that is a leak, ${next}.`,
    ],
    evidence: {
      pid: process.pid,
      resource: name,
      from: from.value,
      to: to.value,
      perSecond: round(perSecond, 3),
      limit,
    },
  });
}

export function growths(report: Report, capture: CaptureState): Detector {
  const histories = new WeakMap<ProcessNode, (Highs | undefined)[]>();
  const changed = new Set<ProcessNode>();
  let passedOver = false;

  const follow = (process: ProcessNode, window: Window): void => {
    const history = histories.get(process) ?? [];
    histories.set(process, history);
    const wantedMs = process.counters.cpuMs + sumOf(process.threads, ({ counters }) => counters.runQueueMs);
    let found: Finding | undefined;
    RESOURCES.forEach((resource, i) => {
      const high = { timeMs: window.toMs, value: resource.read(process) ?? NaN, wantedMs };
      const highs = high.value >= 0 ? (history[i] ??= new Highs(high)) : undefined;
      if (!highs) return;
      const hasRisen = high.value > highs.last.value;
      if (hasRisen) highs.add(high);
      // One that is read less often than the next must still come before it.
      const isRecent = window.toMs - highs.last.timeMs <= SHORTEST_SPAN_MS / 4;
      const rise = isRecent && findRise(resource, highs, resource.limit(process, window.tree) ?? null);
      if (!rise) return;
      if (rise.mayBeWork && !rise.isNear) passedOver = true;
      else if (!found || (rise.isNear && found.severity === 'note')) found = describe(process, resource, rise, window);
    });
    if (found) report(found);
  };

  return {
    process(process, { rssBytes, threadCount, privateBytes }) {
      const now = process.counters;
      const isSame = now.rssBytes === rssBytes && now.threadCount === threadCount && now.privateBytes === privateBytes;
      if (!isSame && rssBytes !== null) changed.add(process);
    },
    resources: ({ id, descriptors }) => void (descriptors !== null && changed.add(capture.tree.process(id))),
    exit: (process) => void changed.delete(process),
    window(window) {
      for (const process of changed) follow(process, window);
      changed.clear();
    },
    unchecked: () =>
      ifShorterThan(SHORTEST_SPAN_MS + 2000, capture) ??
      (passedOver ? "a busy process's memory grew, as a compiler's does" : undefined) ??
      (capture.start.sources.includes('descriptors') ? undefined : 'descriptors cannot be counted here'),
  };
}
