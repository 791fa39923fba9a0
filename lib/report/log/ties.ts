// Ties what Terraform and Nomad log about a plugin to its process.
import type { LogLine, ProcessLife } from '../../model/timeline';

export const PLUGIN_EVENT = /plugin (started|process exited)\b/;
/** How far a line about a process may be from its start or end. */
const TIE_WITHIN_MS = 2000;

const fileOf = (path: string | undefined): string | undefined => path?.split(/[\\/]/).at(-1);

/** The starts or the ends of processes, by a key and in order of time, as a storm has thousands of one program. */
class Moments {
  readonly #lists = new Map<string | undefined, { timeMs: number; process: ProcessLife }[]>();

  constructor(
    processes: readonly ProcessLife[],
    edge: 'startMs' | 'endMs',
    keyOf: (process: ProcessLife) => string | undefined,
  ) {
    for (const process of processes.toSorted((a, b) => a[edge] - b[edge])) {
      const [key, moment] = [keyOf(process), { timeMs: process[edge], process }];
      if (key && !this.#lists.get(key)?.push(moment)) this.#lists.set(key, [moment]);
    }
  }

  /** The nearest few, best first. */
  near(key: string | undefined, timeMs: number): ProcessLife[] {
    const list = this.#lists.get(key) ?? [];
    let [low, high] = [0, list.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((list[middle]?.timeMs ?? Infinity) < timeMs) low = middle + 1;
      else high = middle;
    }
    const distance = (moment: { timeMs: number }): number => Math.abs(moment.timeMs - timeMs);
    return list
      .slice(Math.max(0, low - 2), low + 2)
      .filter((moment) => distance(moment) <= TIE_WITHIN_MS)
      .sort((a, b) => distance(a) - distance(b))
      .map(({ process }) => process);
  }
}

export class Ties {
  readonly #events: Record<'started' | 'exited', { byPid: Moments; byFile: Moments }>;

  constructor(processes: readonly ProcessLife[]) {
    const index = (edge: 'startMs' | 'endMs'): { byPid: Moments; byFile: Moments } => ({
      byPid: new Moments(processes, edge, ({ pid }) => String(pid)),
      byFile: new Moments(processes, edge, ({ argv }) => fileOf(argv?.[0])),
    });
    this.#events = { started: index('startMs'), exited: index('endMs') };
  }

  find(text: string, timeMs: number): LogLine['tie'] {
    const event = PLUGIN_EVENT.exec(text)?.[1];
    if (!event) return null;
    const { byPid, byFile } = this.#events[event === 'started' ? event : 'exited'];
    const pid = /(?<![\w.-])p?id="?(\d+)(?![\w-])/.exec(text)?.[1];
    const [named] = byPid.near(pid, timeMs);
    if (named) return { pid: named.pid, role: named.role, doubtful: false };

    const [, quoted, bare] = /\bpath=(?:"([^"]+)"|(\S+))/.exec(text) ?? /\bplugin=(?:"([^"]+)"|(\S+))/.exec(text) ?? [];
    const [best, second] = byFile.near(fileOf(quoted ?? bare), timeMs);
    // A pid that we do not know may be of another PID namespace, or of a process that was missed.
    return best ? { pid: best.pid, role: best.role, doubtful: second !== undefined || pid !== undefined } : null;
  }
}
