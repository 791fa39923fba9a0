import { byRole } from '../../model/group';
import type { TickRecord } from '../../model/records';
import { sumOf } from '../../model/sum';
import type { Activity, ProcessNode } from '../../model/tree';
import type { Finding, Unchecked } from '../../model/types';
import { isKernelThread } from '../roles/kernel';
import type { CaptureState, Observer } from '../stream';
import { type Census, type Detector } from './detector';
import { DETECTORS } from './detectors';
import { type Effort, Efforts } from './evidence/effort';

const WINDOW_MS = 500;
const SATURATED_SHARE = 0.6;
/** Of a core: the least that a process gets which is hot and starved. */
const LEAST_EFFORT_SHARE = 0.01;
const MOST_FINDINGS = 100;

type Raise = (event: 'finding' | 'warning', finding: Finding) => void;

/**
 * Runs the detectors. A finding is raised once for its kind and role, and again if it grows from a note to a warning.
 * Its evidence is kept up to date.
 */
export class Findings implements Observer {
  /** The detectors come first, so that they have had a tick before it ends a window. */
  readonly observers: readonly Observer[];
  readonly #capture: CaptureState;
  readonly #raise: Raise;
  readonly #detectors: readonly Detector[];
  readonly #found = new Map<string, Finding>();
  readonly #efforts = new Efforts();
  readonly #explained = new WeakSet<ProcessNode>();
  #usedMs = new Map<ProcessNode, number>();
  #parents = new Map<number, number>();
  #census: Census = { revision: 0, takenAtMs: 0, byRole: new Map() };
  #fromMs = 0;
  #cpuMs = 0;

  constructor(capture: CaptureState, raise: Raise) {
    this.#capture = capture;
    this.#raise = raise;
    this.#detectors = Object.values(DETECTORS).map((create) => create((finding) => this.#keep(finding), capture));
    this.observers = [...this.#detectors, this];
  }

  spawn({ born, parentId }: ProcessNode): void {
    if (born && parentId !== null) this.#parents.set(parentId, (this.#parents.get(parentId) ?? 0) + 1);
  }

  ran({ process, cpuMs }: Activity): void {
    this.#usedMs.set(process, (this.#usedMs.get(process) ?? 0) + cpuMs);
  }

  tick({ timeMs, cpuMs, partial }: TickRecord): void {
    if (!partial && timeMs - this.#fromMs >= WINDOW_MS) this.#endWindow(timeMs, cpuMs);
  }

  #endWindow(toMs: number, totalMs: number): void {
    const [{ tree, start }, fromMs, usedMs] = [this.#capture, this.#fromMs, this.#usedMs];
    // The kernel's threads come in crowds, and their work shows in no counter, so they look like any fault.
    const isProgram = (process: ProcessNode): boolean => !start.wholeMachine || !isKernelThread(process, tree, start);
    if (tree.revision !== this.#census.revision) {
      const programs = [...tree.processes.values()].filter(isProgram);
      this.#census = { revision: tree.revision, takenAtMs: toMs, byRole: byRole(programs) };
    }
    const saturated = sumOf(usedMs.values(), (ms) => ms) >= SATURATED_SHARE * start.platform.cpus * (toMs - fromMs);
    const efforts = new Map<ProcessNode, Effort>();
    for (const [process, ms] of usedMs) {
      if (process.counters.state === 'exited' || !isProgram(process)) continue;
      if (ms < LEAST_EFFORT_SHARE * (toMs - fromMs)) this.#efforts.passOver(process, start);
      else efforts.set(process, this.#efforts.measure(process, start));
    }
    const [census, parents, cpuMs, explained] = [this.#census, this.#parents, totalMs - this.#cpuMs, this.#explained];
    const window = { start, tree, census, fromMs, toMs, cpuMs, usedMs, efforts, explained, parents, saturated };
    for (const finding of this.#found.values()) finding.active = false;
    for (const detector of this.#detectors) detector.window?.(window);
    this.#fromMs = toMs;
    this.#cpuMs = totalMs;
    this.#usedMs = new Map();
    this.#parents = new Map();
  }

  /** Warnings first, then in order of time. */
  list(): Finding[] {
    return structuredClone([...this.#found.values()]).sort((a, b) => rank(a) - rank(b));
  }

  /** `otherwise` gives a reason where the detector has none. */
  unchecked(otherwise: (kind: Finding['kind']) => string | undefined): Unchecked[] {
    return (Object.keys(DETECTORS) as Finding['kind'][]).flatMap((kind, i) => {
      const reason = this.#detectors[i]?.unchecked() ?? otherwise(kind);
      return reason ? [{ kind, reason }] : [];
    });
  }

  #keep(finding: Finding): void {
    if (finding.severity === 'warning') this.#raise('warning', finding);
    const key = keyOf(finding);
    const known = this.#found.get(key);
    // Notes must leave room for warnings.
    if (!known && finding.kind !== 'limit' && this.#found.size >= MOST_FINDINGS / (1 + rank(finding))) return;
    if (known) known.active = rank(finding) <= rank(known);
    if (known && isLesser(finding, known)) return;
    const kept = { ...finding, timeMs: (known ?? finding).timeMs };
    this.#found.set(key, kept);
    if (!known || rank(kept) < rank(known)) this.#raise('finding', kept);
  }
}

/** Findings with one key are of one fault. */
export function keyOf(finding: Finding): string {
  return `${finding.kind} ${finding.kind === 'limit' ? finding.evidence.name : finding.role}`;
}

function rank({ severity }: Finding): number {
  return severity === 'warning' ? 0 : 1;
}

/** A milder or shorter episode does not replace an earlier one. Of two that are as long, the heavier stays. */
function isLesser(finding: Finding, known: Finding): boolean {
  if (rank(finding) !== rank(known)) return rank(finding) > rank(known);
  if (finding.kind === 'limit' && known.kind === 'limit') return finding.evidence.value < known.evidence.value;
  const [now, before] = [weightOf(finding), weightOf(known)];
  return (now.durationMs - before.durationMs || now.cpuPercent - before.cpuPercent) < 0;
}

/** Not every kind has these in its evidence. */
function weightOf({ evidence }: Finding): { durationMs: number; cpuPercent: number } {
  const { durationMs = 0, cpuPercent = 0 } = evidence as { durationMs?: number; cpuPercent?: number };
  return { durationMs, cpuPercent };
}
