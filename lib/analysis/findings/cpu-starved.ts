// A tree that wants more CPU time than a cgroup's quota, or the rest of the machine, leaves it.
import { formatMs, formatPercent } from '../../model/format';
import { isMac, isWindows } from '../../model/platforms';
import type { CgroupRecord } from '../../model/records';
import type { Cgroup } from '../../model/resources';
import { sumOf } from '../../model/sum';
import type { ProcessNode } from '../../model/tree';
import type { Finding } from '../../model/types';
import { coresBetween, type Load } from '../load';
import { round } from '../rounding';
import type { CaptureState } from '../stream';
import { type Detector, ifShorterThan, nameOf, NOTE_MS, type Report, toFinding, type Window } from './detector';
import { isRunning } from './evidence/effort';

const LEAST_THROTTLED_SHARE = 0.5;
/** A cgroup is read once a second while the tree runs. */
const LONGEST_UNREAD_MS = 2500;
/** Time waiting for a core, against the time on one and against the time that passed. */
const LEAST_QUEUED_SHARE = 0.4;
const LEAST_QUEUED_CORES = 0.25;
/** A tree that wants less than this is slowed by others, and is not starved. */
const LEAST_WANTED_CORES = 0.85;
/** Of the machine. A build that fills it by itself is not starved. */
const LEAST_BUSY_SHARE = 0.85;
const LEAST_OTHERS_SHARE = 0.4;

/** Windows in which the tree was held back, and what it got in them. */
class Episode {
  cpuMs = 0;
  readonly #byProcess = new Map<ProcessNode, number>();

  constructor(readonly sinceMs: number) {}

  add(window: Window, isMember: (process: ProcessNode) => boolean): void {
    for (const process of this.#byProcess.keys())
      if (process.counters.state === 'exited') this.#byProcess.delete(process);
    for (const [process, ms] of window.usedMs) {
      if (!isMember(process)) continue;
      this.cpuMs += ms;
      this.#byProcess.set(process, (this.#byProcess.get(process) ?? 0) + ms);
    }
  }

  /** `cause` has the sentences that follow. */
  describe({ start, toMs }: Window, cause: string[], quotaCores: number | null, othersCores: number | null): Finding[] {
    const [busiest] = [...this.#byProcess].sort(([, a], [, b]) => b - a)[0] ?? [];
    const durationMs = toMs - this.sinceMs;
    const share = this.cpuMs / durationMs;
    if (!busiest || durationMs < NOTE_MS || share < 0.01) return [];
    const group = start.wholeMachine ? 'A group of processes' : 'The tree';
    const who = this.#byProcess.size > 1 ? `${group}, ${nameOf(busiest)} most of all,` : nameOf(busiest);
    const finding = toFinding('cpu-starved', {
      severity: 'note',
      role: busiest.role,
      startMs: this.sinceMs,
      endMs: toMs,
      sentences: [
        `${who} has wanted more than the ${formatPercent(round(share, 2))} of a core that it got, for ${formatMs(durationMs)}.`,
        ...cause,
      ],
      evidence: {
        durationMs: round(durationMs),
        cpuPercent: round(100 * share),
        quotaCores,
        othersCpuPercent: othersCores === null ? null : round(100 * othersCores),
      },
    });
    return [finding];
  }
}

function isQueueing({ efforts, fromMs, toMs, cpuMs }: Window): boolean {
  const spanMs = toMs - fromMs;
  // Where that time is not counted, one that is always ready to run has waited for the rest of the window.
  const queuedMs = sumOf(
    efforts,
    ([process, used]) => used.queuedMs ?? (isRunning(process) ? Math.max(0, spanMs - used.cpuMs) : 0),
  );
  return (
    queuedMs >= Math.max(LEAST_QUEUED_SHARE * cpuMs, LEAST_QUEUED_CORES * spanMs, LEAST_WANTED_CORES * spanMs - cpuMs)
  );
}

/** Whether they are pinned to some cores, and get about all of those. More than that shows that they are pinned apart. */
function fillTheirCores({ efforts, start }: Window, usedCores: number): boolean {
  let allowed = 0;
  for (const { affinity } of efforts.keys()) allowed = Math.max(allowed, affinity ?? start.platform.cpus);
  return usedCores >= LEAST_BUSY_SHARE * allowed && usedCores <= allowed / LEAST_BUSY_SHARE;
}

export function starvation(report: Report, capture: CaptureState): Detector {
  const known = new Map<number, Cgroup>();
  const throttled = new Map<number, { readAtMs: number; episode: Episode }>();
  let queueing: { episode: Episode; misses: number; firstLoad?: Load; lastLoad?: Load } | undefined;
  /** The tree is starved, whichever of its roles is the busiest just now. */
  let role: string | undefined;

  const cgroup = (now: CgroupRecord): void => {
    const before = known.get(now.id);
    known.set(now.id, now);
    const growth = (count: 'periods' | 'throttledPeriods'): number => (now[count] ?? NaN) - (before?.[count] ?? NaN);
    const isThrottled =
      before?.path === now.path && growth('throttledPeriods') > LEAST_THROTTLED_SHARE * growth('periods');
    const readAtMs = capture.tree.timeMs;
    if (isThrottled)
      throttled.set(now.id, { readAtMs, episode: throttled.get(now.id)?.episode ?? new Episode(readAtMs) });
    else if (growth('periods') !== 0) throttled.delete(now.id);
  };

  const byQuota = (window: Window): Finding[] =>
    [...throttled].flatMap(([id, { readAtMs, episode }]) => {
      const { path, quotaCores = null } = known.get(id) ?? {};
      if (window.toMs - readAtMs > LONGEST_UNREAD_MS) throttled.delete(id);
      episode.add(window, ({ cgroupId }) => cgroupId === id);
      const cause = [
        `Its cgroup ${path} has a quota of ${formatPercent(quotaCores)} of a core, and keeps using it up.`,
        'Raise the quota, as with `docker run --cpus` or `CPUQuota=`, or run less at once.',
      ];
      return episode.describe(window, cause, quotaCores, null);
    });

  const byLoad = (window: Window): Finding[] => {
    // The scheduler can leave it a core of its own for a moment.
    if (isQueueing(window)) (queueing ??= { episode: new Episode(window.fromMs), misses: 0 }).misses = 0;
    else if (queueing && ++queueing.misses > 1) queueing = undefined;
    if (!queueing) return [];
    const { episode, firstLoad, lastLoad } = queueing;
    episode.add(window, () => true);
    if (!firstLoad || !lastLoad || lastLoad.timeMs <= firstLoad.timeMs || throttled.size > 0) return [];
    const { cpus } = window.start.platform;
    const { busy: busyCores, tree: usedCores } = coresBetween(firstLoad, lastLoad, cpus);
    const othersCores = busyCores - usedCores;
    if (busyCores < LEAST_BUSY_SHARE * cpus || othersCores < LEAST_OTHERS_SHARE * cpus) return [];
    if (fillTheirCores(window, usedCores)) return [];
    const cause = [
      `Others used about ${othersCores.toFixed(1)} of the machine's ${cpus} cores meanwhile, so this run was slower than it need be.`,
      'Find them, or measure again when the machine is quiet.',
    ];
    return episode.describe(window, cause, null, othersCores);
  };

  return {
    cgroup,
    load(load) {
      if (queueing) Object.assign(queueing, { firstLoad: queueing.firstLoad ?? load, lastLoad: load });
    },
    window(window) {
      // A machine has no others to lose to, and each of its cgroups is a case of its own.
      if (window.start.wholeMachine) return byQuota(window).forEach(report);
      for (const finding of [...byQuota(window), ...byLoad(window)])
        report({ ...finding, role: (role ??= finding.role) });
    },
    unchecked() {
      const { start } = capture;
      if (isMac(start)) return 'macOS does not say how long a thread waits for a core';
      const quotas = isWindows(start) ? "a job's limit on CPU is not read" : 'cgroups cannot be read here';
      return ifShorterThan(NOTE_MS + 2000, capture) ?? (start.sources.includes('cgroups') ? undefined : quotas);
    },
  };
}
