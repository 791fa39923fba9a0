// Joins slices of one kind into stretches.
import { sumOf } from '../../model/sum';
import type { ProcessNode } from '../../model/tree';
import type { Stretch, StretchKind } from '../../model/types';
import { roundMs } from '../rounding';
import { MOST_WAITING_CORES, type Slice } from './slice';
import type { Wait } from './waits';

const MOST_STRETCHES = 200;
const MOST_NAMED = 3;
const MOST_TALLIED = 32;
/** A stretch goes on through an interruption, if that is short, and all of them are a small share of it. */
const LONGEST_BREAK_MS = 500;
const MOST_BREAKS_SHARE = 0.1;
const NEARLY_ALL = 0.9;

type Tally<Key> = ReadonlyMap<Key, number>;

/** It never changes, so a Summary can finish a copy of the list while the capture goes on. */
interface Run {
  readonly kind: StretchKind;
  /** Runs with the same key can be joined. */
  readonly key: string;
  readonly fromMs: number;
  readonly toMs: number;
  readonly breaksMs: number;
  readonly cpuMs: number;
  readonly cores: number;
  readonly byRole: Tally<string>;
  readonly byProcess: Tally<ProcessNode>;
  /** A majority vote, in which each wait has as many votes as it lasted. */
  readonly wait: Wait | undefined;
  readonly leadMs: number;
}

const spanOf = ({ fromMs, toMs }: Run): number => toMs - fromMs;
const ranked = <Key>(tally: Tally<Key>): [Key, number][] => [...tally].sort(([, a], [, b]) => b - a);

function addTallies<Key>(a: Tally<Key>, b: Iterable<[Key, number]>): Tally<Key> {
  const sum = new Map(a);
  for (const [key, ms] of b) sum.set(key, (sum.get(key) ?? 0) + ms);
  return sum.size > 2 * MOST_TALLIED ? new Map(ranked(sum).slice(0, MOST_TALLIED)) : sum;
}

function toRun(slice: Slice, cpus: number): Run {
  const { fromMs, toMs, cpuMs, uses, briefMs, wait } = slice;
  const cores = slice.usableCores(cpus);
  const kind = slice.kind(cores);
  const who = kind === 'serial' ? slice.leaders()[0]?.[1].role : kind === 'idle' ? wait?.role : '';
  return {
    kind,
    key: `${kind} ${kind === 'idle' ? '' : cores} ${who}`,
    fromMs,
    toMs,
    breaksMs: 0,
    cpuMs,
    cores,
    byRole: addTallies(
      briefMs,
      Array.from(uses.values(), (use) => [use.role, use.cpuMs]),
    ),
    byProcess: new Map(Array.from(uses, ([process, use]) => [process, use.cpuMs])),
    wait,
    leadMs: slice.spanMs,
  };
}

function join(a: Run, b: Run): Run {
  const agree = a.wait?.process === b.wait?.process && a.wait?.waitingIn === b.wait?.waitingIn;
  return {
    ...a,
    toMs: b.toMs,
    breaksMs: a.breaksMs + (a.key === b.key ? b.breaksMs : spanOf(b)),
    cpuMs: a.cpuMs + b.cpuMs,
    byRole: addTallies(a.byRole, b.byRole),
    byProcess: addTallies(a.byProcess, b.byProcess),
    wait: a.leadMs >= b.leadMs ? a.wait : b.wait,
    leadMs: agree ? a.leadMs + b.leadMs : Math.abs(a.leadMs - b.leadMs),
  };
}

function toStretch(run: Run): Stretch {
  const { kind, fromMs, cpuMs, cores, byRole, byProcess, wait, leadMs } = run;
  const processes = ranked(byProcess);
  const running = ranked(byRole)
    .slice(0, MOST_NAMED)
    .map(([role, ms]) => {
      const sole = processes.find(([process, own]) => process.role === role && own >= NEARLY_ALL * ms);
      return { role, pid: sole?.[0].pid ?? null, cpuMs: roundMs(ms) };
    });
  const waits = wait && wait.state !== 'running' && cpuMs < MOST_WAITING_CORES * spanOf(run);
  return {
    kind,
    startMs: fromMs,
    durationMs: roundMs(spanOf(run)),
    cpuMs: roundMs(cpuMs),
    usableCores: cores,
    running,
    waiting:
      waits && kind !== 'full' && kind !== 'starved' && leadMs >= spanOf(run) / 3
        ? { role: wait.role, pid: wait.process.pid, waitingIn: wait.state === 'stopped' ? 'stopped' : wait.waitingIn }
        : null,
  };
}

function longest(stretches: Stretch[]): Stretch[] {
  return stretches.sort((a, b) => b.durationMs - a.durationMs || a.startMs - b.startMs).slice(0, MOST_STRETCHES);
}

export class Runs {
  #totals: Record<StretchKind, number> = { full: 0, partial: 0, serial: 0, starved: 0, blocked: 0, idle: 0 };
  #cpuByCores: Tally<number> = new Map();
  #closed: Stretch[] = [];
  /** The last few, which what comes next may yet join. */
  #open: Run[] = [];

  add(slice: Slice, cpus: number): void {
    if (slice.spanMs <= 0) return;
    const open = this.#open;
    const run = toRun(slice, cpus);
    open.push(open.at(-1)?.key === run.key ? join(open.pop() as Run, run) : run);
    this.#bridge();
    while (open.length > 2 && (open.at(-1) as Run).fromMs - (open[0] as Run).toMs > LONGEST_BREAK_MS)
      this.#close(open.shift() as Run);
  }

  /** As things would stand if the capture ended with these slices. */
  finish(
    slices: readonly Slice[],
    cpus: number,
  ): { cores: number; totals: Record<StretchKind, number>; list: Stretch[] } {
    const copy = new Runs();
    copy.#totals = { ...this.#totals };
    copy.#cpuByCores = this.#cpuByCores;
    copy.#closed = [...this.#closed];
    copy.#open = [...this.#open];
    for (const slice of slices) copy.add(slice, cpus);
    for (const run of copy.#open) copy.#close(run);
    return {
      cores: ranked(copy.#cpuByCores)[0]?.[0] ?? cpus,
      totals: copy.#totals,
      list: longest(copy.#closed).sort((a, b) => a.startMs - b.startMs),
    };
  }

  #bridge(): void {
    const open = this.#open;
    const last = open.at(-1) as Run;
    const from = open.findLastIndex((run) => run !== last && run.key === last.key);
    const first = open[from];
    if (!first) return;
    const breaksMs = last.fromMs - first.toMs + sumOf([first, last], (run) => run.breaksMs);
    if (breaksMs <= MOST_BREAKS_SHARE * (last.toMs - first.fromMs)) open.push(open.splice(from).reduce(join));
  }

  #close(run: Run): void {
    this.#totals[run.kind] = roundMs(this.#totals[run.kind] + spanOf(run));
    this.#cpuByCores = addTallies(this.#cpuByCores, [[run.cores, run.cpuMs]]);
    if (this.#closed.push(toStretch(run)) > 2 * MOST_STRETCHES) this.#closed = longest(this.#closed);
  }
}
