// Ties what Terraform and Nomad log about a plugin to its process.
import type { LogLine, ProcessLife } from '../../model/timeline';

export const PLUGIN_EVENT = /plugin (started|process exited)\b/;
/** How far a line about a process may be from its start or end. */
const TIE_WITHIN_MS = 2000;

const fileOf = (path: string | undefined): string | undefined => path?.split(/[\\/]/).at(-1);

export class Ties {
  readonly #byPid = new Map<string | undefined, ProcessLife[]>();
  readonly #byFile = new Map<string | undefined, ProcessLife[]>();

  constructor(processes: readonly ProcessLife[]) {
    for (const process of processes) {
      for (const [index, key] of [
        [this.#byPid, String(process.pid)],
        [this.#byFile, fileOf(process.argv?.[0])],
      ] as const) {
        if (key && !index.get(key)?.push(process)) index.set(key, [process]);
      }
    }
  }

  find(text: string, timeMs: number): LogLine['tie'] {
    const event = PLUGIN_EVENT.exec(text)?.[1];
    if (!event) return null;
    const distance = ({ startMs, endMs }: ProcessLife): number =>
      Math.abs((event === 'started' ? startMs : endMs) - timeMs);
    const near = (processes: ProcessLife[] = []): ProcessLife[] =>
      processes.filter((process) => distance(process) <= TIE_WITHIN_MS).sort((a, b) => distance(a) - distance(b));
    const pid = /\bp?id="?(\d+)(?![\w-])/.exec(text)?.[1];
    const [named] = near(this.#byPid.get(pid));
    if (named) return { pid: named.pid, role: named.role, doubtful: false };

    const [, quoted, bare] = /\bpath=(?:"([^"]+)"|(\S+))/.exec(text) ?? /\bplugin=(?:"([^"]+)"|(\S+))/.exec(text) ?? [];
    const [best, second] = near(this.#byFile.get(fileOf(quoted ?? bare)));
    // A pid that we do not know may be of another PID namespace, or of a process that was missed.
    return best ? { pid: best.pid, role: best.role, doubtful: second !== undefined || pid !== undefined } : null;
  }
}
