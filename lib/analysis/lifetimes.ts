import type { ExitRecord } from '../model/records';
import type { ProcessLife } from '../model/timeline';
import type { ProcessNode, ThreadNode } from '../model/tree';
import type { Observer } from './stream';

const MOST_PROCESSES = 20_000;
const THREADS_OF_ONE = 32;
const MOST_THREADS = 60_000;
const LONGEST_ARGV = 300;

/** Keeps the first processes of a capture, with their busiest threads, after they have ended. */
export class Lifetimes implements Observer {
  readonly #kept = new Map<number, { process: ProcessNode; endMs: number | null; threads: ThreadNode[] }>();
  readonly #known = new WeakSet<ThreadNode>();
  omitted = 0;

  spawn(process: ProcessNode): void {
    if (this.#kept.size >= MOST_PROCESSES) this.omitted++;
    else this.#kept.set(process.id, { process, endMs: null, threads: [] });
  }

  exit({ id }: ProcessNode, { timeMs }: ExitRecord): void {
    const life = this.#kept.get(id);
    if (life) life.endMs = timeMs;
  }

  threadInfo(thread: ThreadNode): void {
    const life = this.#kept.get(thread.process.id);
    if (!life || this.#known.has(thread)) return;
    this.#known.add(thread);
    // One that is alive may yet be busy.
    if (life.threads.push(thread) > thread.process.threads.size + 4 * THREADS_OF_ONE) {
      life.threads = [...thread.process.threads, ...busiest(life.threads.filter(({ endMs }) => endMs !== null))];
    }
  }

  list(durationMs: number, finalName: (role: string) => string): ProcessLife[] {
    let room = MOST_THREADS;
    return Array.from(this.#kept.values(), ({ process, endMs, threads }) => {
      const { id, parentId, pid, role, argv, startMs, counters } = process;
      const shown = busiest(threads).slice(0, Math.max(0, room));
      room -= shown.length;
      return {
        id,
        parentId,
        pid,
        role: finalName(role),
        argv: argv && argv.join('\0').slice(0, LONGEST_ARGV).split('\0'),
        startMs,
        endMs: Math.max(startMs, endMs ?? durationMs),
        cpuMs: counters.cpuMs,
        estimatedMs: counters.estimatedMs,
        threads: shown.map((thread) => ({
          tid: thread.tid,
          name: thread.name,
          startMs: Math.max(startMs, thread.startMs),
          endMs: Math.max(startMs, thread.startMs, thread.endMs ?? durationMs),
          cpuMs: thread.counters.cpuMs,
        })),
      };
    });
  }
}

function busiest(threads: readonly ThreadNode[]): ThreadNode[] {
  return threads.toSorted((a, b) => b.counters.cpuMs - a.counters.cpuMs).slice(0, THREADS_OF_ONE);
}
