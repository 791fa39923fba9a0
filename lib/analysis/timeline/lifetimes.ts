import type { ExitRecord } from '../../model/records';
import type { ProcessLife } from '../../model/timeline';
import type { ProcessNode, ThreadNode } from '../../model/tree';
import type { Observer } from '../stream';

const MOST_PROCESSES = 50_000;
const THREADS_OF_ONE = 32;
const MOST_THREADS = 60_000;
/** In characters. The processes share it, as what tells two compilers apart often comes last. */
const ROOM_FOR_ARGV = 20_000_000;

interface Life {
  process: ProcessNode;
  exit: ExitRecord | null;
  threads: ThreadNode[];
  threadsSeen: number;
}

/** Keeps the first processes of a capture, with their busiest threads, after they have ended. */
export class Lifetimes implements Observer {
  readonly #kept = new Map<number, Life>();
  readonly #known = new WeakSet<ThreadNode>();
  omitted = 0;

  spawn(process: ProcessNode): void {
    if (this.#kept.size >= MOST_PROCESSES) this.omitted++;
    else this.#kept.set(process.id, { process, exit: null, threads: [], threadsSeen: 0 });
  }

  exit({ id }: ProcessNode, record: ExitRecord): void {
    const life = this.#kept.get(id);
    if (life) life.exit = record;
  }

  threadInfo(thread: ThreadNode): void {
    const life = this.#kept.get(thread.process.id);
    if (!life || this.#known.has(thread)) return;
    this.#known.add(thread);
    life.threadsSeen++;
    // One that is alive may yet be busy.
    if (life.threads.push(thread) > thread.process.threads.size + 4 * THREADS_OF_ONE) {
      life.threads = [...thread.process.threads, ...busiest(life.threads.filter(({ endMs }) => endMs !== null))];
    }
  }

  list(durationMs: number, finalName: (role: string) => string): ProcessLife[] {
    let room = MOST_THREADS;
    const longestArgv = Math.floor(ROOM_FOR_ARGV / this.#kept.size);
    return Array.from(this.#kept.values(), ({ process, exit, threads, threadsSeen }) => {
      const { id, parentId, pid, role, argv, startMs, born, counters, peakRssBytes } = process;
      const shown = busiest(threads).slice(0, Math.max(0, room));
      room -= shown.length;
      return {
        id,
        parentId,
        pid,
        role: finalName(role),
        argv: argv && cut(argv, longestArgv),
        startMs,
        endMs: Math.max(startMs, exit?.timeMs ?? durationMs),
        born,
        ended: exit !== null,
        exitCode: exit?.exitCode ?? null,
        exitSignal: exit?.exitSignal ?? null,
        peakRssBytes,
        cpuMs: counters.cpuMs,
        estimatedMs: counters.estimatedMs,
        threadsSeen,
        threads: shown.map((thread) => ({
          id: thread.id,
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

function cut(argv: string[], longest: number): string[] {
  const joined = argv.join('\0');
  return joined.length > longest ? `${joined.slice(0, longest)}…`.split('\0') : argv;
}

function busiest(threads: readonly ThreadNode[]): ThreadNode[] {
  return threads.toSorted((a, b) => b.counters.cpuMs - a.counters.cpuMs).slice(0, THREADS_OF_ONE);
}
