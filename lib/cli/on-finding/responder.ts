// A watch that is left running: at each warning it saves the recent past, runs a command, and goes on.
import path from 'node:path';
import { isatty } from 'node:tty';
import { keyOf } from '../../analysis/findings/findings';
import { formatMs } from '../../model/format';
import type { Finding } from '../../model/types';
import type { Sampler } from '../../sampling/sampler';
import { WINDOWS } from '../../sampling/system/platform';
import { STOP_SIGNALS } from '../capture';
import { nameOf } from '../flags/gate';
import { complain, STDERR } from '../terminal/output';
import { clearStatusLine } from '../terminal/status-line';
import { asOfNow, type Culprit, culpritOf } from './culprit';
import { RecentFaults } from './faults';
import { KEEP_FILES, TIMEOUT_MINUTES, type OnFindingFlags } from './flags';
import { Handler } from './handler';
import { SavedFiles } from './saved-files';

/** A fault that has been gone for as long as is kept, within these bounds, is a new one when it comes back. */
const QUIET_MS = { least: 2000, most: 60_000, leastIntervals: 3 };
const MOST_WAITING = 20;

const now = (): string => new Date().toISOString().replace(/\.\d+/, '');

export class Responder {
  readonly stopSignals = STOP_SIGNALS;
  readonly #sampler: Sampler;
  readonly #flags: OnFindingFlags;
  readonly #files: SavedFiles | undefined;
  readonly #handler: Handler | undefined;
  readonly #recent: RecentFaults;
  /** The faults whose command runs, or waits for its turn. */
  readonly #handling = new Set<string>();
  #saves: Promise<unknown> = Promise.resolve();
  #commands = Promise.resolve();
  #unsaved = 0;
  #fileInUse: string | undefined;
  #interrupted = false;
  #over = false;

  constructor(sampler: Sampler, flags: OnFindingFlags) {
    const {
      output,
      interval,
      keep,
      keepFiles = KEEP_FILES,
      onFinding,
      onFindingTimeout = TIMEOUT_MINUTES * 60_000,
    } = flags;
    this.#sampler = sampler;
    this.#flags = flags;
    const quietMs = Math.max(
      QUIET_MS.least,
      QUIET_MS.leastIntervals * interval,
      Math.min(keep ?? Infinity, QUIET_MS.most),
    );
    this.#recent = new RecentFaults(quietMs, (name) => {
      if (!this.#over) this.#say(`${now()} ${name} has not been seen for ${formatMs(quietMs)}`);
    });
    if (keep === undefined && onFinding === undefined) return;
    // Node undoes nohup. What is left of that is that no terminal is open.
    if (!WINDOWS && ![0, 1, 2].some(isatty)) {
      this.stopSignals = STOP_SIGNALS.filter((signal) => signal !== 'SIGHUP');
      process.on('SIGHUP', () => {});
    }
    if (keep !== undefined && output !== undefined) this.#files = new SavedFiles(output, keepFiles);
    sampler.on('warning', (finding) => this.#consider(finding));
    if (onFinding === undefined) return;
    const handler = (this.#handler = new Handler(onFinding, onFindingTimeout));
    sampler.excludeOwn(({ pid, ppid }) => handler.owns(pid, ppid));
    for (const signal of this.stopSignals) process.on(signal, this.#interrupt);
  }

  /** After the capture: writes its last part to --output. Gives the error, so that the report can come first. */
  async saveLast(): Promise<Error | undefined> {
    const { output } = this.#flags;
    await this.#saves;
    if (!this.#files || output === undefined) return undefined;
    return this.#sampler.save(output).then(
      () => undefined,
      (error: Error) => error,
    );
  }

  async finish(): Promise<void> {
    this.#over = true;
    if (this.#handling.size > 0 && (this.#handler?.isRunning || !this.#interrupted))
      complain('waiting for the --on-finding command; Ctrl-C ends it');
    await this.#commands;
    for (const signal of this.stopSignals) process.off(signal, this.#interrupt);
  }

  /** The Ctrl-C that ends the watch lets a running command finish. Whoever sends another signal will not wait. */
  readonly #interrupt = (signal: string): void => {
    if (signal !== 'SIGINT' || this.#interrupted || this.#over) this.#handler?.end(`procscope got ${signal}`);
    this.#interrupted = true;
  };

  #consider(finding: Finding): void {
    const [fault, name] = [keyOf(finding), nameOf(finding)];
    if (this.#recent.has(fault)) return this.#recent.see(fault, name);
    // It gets its turn later, if it still holds.
    if (this.#unsaved >= MOST_WAITING) return;
    this.#recent.see(fault, name);
    this.#sampler.mark(`${finding.kind} warning`);
    const culprit = culpritOf(finding, this.#sampler);
    this.#unsaved++;
    const saved = this.#saves.then(() => this.#save(finding, fault));
    this.#saves = saved;
    const handler = this.#handler;
    if (!handler) return;
    if (this.#handling.has(fault) || this.#handling.size >= MOST_WAITING)
      return this.#say(`not running the command for ${name}: earlier ones have not ended`);
    this.#handling.add(fault);
    this.#commands = this.#commands.then(async () => {
      await this.#handle(handler, finding, culprit, await saved);
      this.#handling.delete(fault);
      // A debugger stops the fault for a while, which must not make a new one of it.
      this.#recent.see(fault, name);
    });
  }

  async #save(finding: Finding, fault: string): Promise<string | undefined> {
    const time = now();
    const file = await this.#files?.save(this.#sampler, finding.kind, fault);
    this.#files?.prune(this.#fileInUse);
    this.#unsaved--;
    this.#say(`${time} ${nameOf(finding)}${file === undefined ? '' : `: saved ${file}`}`);
    return file;
  }

  async #handle(handler: Handler, finding: Finding, suspect: Culprit, saved: string | undefined): Promise<void> {
    if (this.#interrupted) return;
    const { pid, tid } = await asOfNow(suspect, this.#sampler);
    if (this.#interrupted) return;
    const { output } = this.#flags;
    this.#fileInUse = saved !== undefined && this.#files?.has(saved) ? saved : undefined;
    const file = this.#files ? this.#fileInUse : output && path.resolve(output);
    await handler.run({ KIND: finding.kind, PID: pid, TID: tid, ROLE: finding.role, MESSAGE: finding.message }, file);
    this.#fileInUse = undefined;
  }

  #say(message: string): void {
    clearStatusLine(STDERR);
    complain(message);
  }
}
