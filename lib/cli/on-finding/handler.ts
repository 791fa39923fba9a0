import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { describeSystemError } from '../../model/errors';
import { formatMs, printable } from '../../model/format';
import { killTree } from '../../sampling/kill-tree';
import { WINDOWS } from '../../sampling/system/platform';
import { membersOfSession, statField } from '../../sampling/system/proc-files';
import { complain, STDERR } from '../terminal/output';

const LONGEST_VALUE = 1000;

type Values = Record<string, string | number | undefined>;

export function toEnvironment(values: Values, windows = WINDOWS): Record<string, string> {
  const tame = (value: Values[string]): string => {
    const text = printable(String(value ?? '')).slice(0, LONGEST_VALUE);
    // cmd.exe puts a variable's value into the line before it parses that.
    return windows ? text.replace(/[&|<>^"%!()]/g, '_') : text;
  };
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [`PROCSCOPE_${name}`, tame(value)]));
}

/** The user's command for a warning. */
export class Handler {
  readonly #command: string;
  readonly #timeoutMs: number;
  #child: ChildProcess | undefined;
  #ending: Promise<unknown> | undefined;

  constructor(command: string, timeoutMs: number) {
    this.#command = command;
    this.#timeoutMs = timeoutMs;
  }

  get isRunning(): boolean {
    return this.#child !== undefined;
  }

  /** Resolves when the command has ended, however it did. `values` are untrusted. */
  async run(values: Values, file: string | undefined): Promise<void> {
    const timer = setTimeout(() => this.end(`it has run for ${formatMs(this.#timeoutMs)}`), this.#timeoutMs);
    try {
      this.#child = spawn(this.#command, {
        shell: true,
        // In a session of its own, a dump is not cut short by the Ctrl-C that ends the watch.
        detached: !WINDOWS,
        stdio: ['ignore', STDERR, STDERR],
        env: { ...process.env, ...toEnvironment(values), PROCSCOPE_FILE: file ?? '' },
      });
      const [code, signal] = (await once(this.#child, 'exit')) as [number | null, string | null];
      if (code !== 0 && !this.#ending) complain(`the --on-finding command failed with ${signal ?? `status ${code}`}`);
      await this.#ending;
    } catch (error) {
      complain(`cannot run the --on-finding command: ${describeSystemError(error)}`);
    } finally {
      clearTimeout(timer);
      this.#child = this.#ending = undefined;
    }
  }

  /** Ends the command that is running, and all that it has started. */
  end(why: string): void {
    const pid = this.#child?.pid;
    if (pid === undefined || this.#ending) return;
    complain(`ending the --on-finding command, as ${why}`);
    // What has lost its parent is no descendant any more.
    this.#ending = killTree([...new Set([pid, ...membersOfSession(pid)])]).catch((error: Error) =>
      complain(error.message),
    );
  }

  /** Whether a process is in the session of the command that is running. */
  owns(pid: number, ppid: number): boolean {
    const leader = this.#child?.pid;
    if (leader === undefined || ppid === leader) return ppid === leader;
    return !WINDOWS && statField(pid, 'session') === leader;
  }
}
