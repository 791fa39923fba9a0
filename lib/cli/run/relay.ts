// Makes a signal to `run` a signal to its command.
import type { Command } from '../../sampling/launcher/command';
import { MACOS, WINDOWS } from '../../sampling/system/platform';
import { readOrEmpty, statField } from '../../sampling/system/proc-files';
import { signalNumber } from '../../sampling/system/signals';
import { hasSignal } from './original';

/** A terminal sends these to the command as well. */
const FROM_TERMINAL: NodeJS.Signals[] = ['SIGINT', 'SIGQUIT', 'SIGBREAK', 'SIGHUP', 'SIGWINCH'];

/** Not those of job control, which must stop us too, nor those that tell of our own faults and writes. */
function signalsToCatch(): NodeJS.Signals[] {
  const common: NodeJS.Signals[] = ['SIGINT', 'SIGQUIT', 'SIGHUP', 'SIGTERM'];
  if (WINDOWS) return [...common, 'SIGBREAK'];
  common.push('SIGUSR1', 'SIGUSR2', 'SIGALRM', 'SIGVTALRM', 'SIGABRT');
  common.push('SIGIO', 'SIGURG', 'SIGPWR', 'SIGSTKFLT', 'SIGWINCH');
  // A profiler in this process, or a limit on its CPU time, raises these for us alone. Only /proc tells of those.
  if (MACOS) return common;
  if (!hasSignal('self', 'SigCgt', 'SIGPROF')) common.push('SIGPROF');
  if (!/^Max cpu time +\d/m.test(readOrEmpty('/proc/self/limits'))) common.push('SIGXCPU');
  return common;
}

export class SignalRelay {
  readonly #waiting = new Set<NodeJS.Signals>();
  readonly #leadsSession = statField(process.pid, 'session') === process.pid;
  #pass: ((signal: NodeJS.Signals, early: boolean) => void) | undefined;
  #interrupted = false;

  /** From now on signals wait for the command. */
  constructor() {
    for (const signal of signalsToCatch()) {
      process.on(signal, () => {
        this.#interrupted ||= signal === 'SIGINT';
        this.#waiting.add(signal);
        // Repeats merge in the launcher, so they must here too, or it would take the second for one to us alone.
        setImmediate(() => this.#flush(false));
      });
    }
  }

  /** The launcher is in our group, so it can tell whether the command has had a signal already. */
  connect(command: Command): void {
    let launcher = WINDOWS ? undefined : command.channel?.once('close', () => (launcher = undefined));
    const begin = (pid: number): void => {
      const send = (signal: NodeJS.Signals, always: boolean): void => {
        if (launcher) launcher.say(`pass ${pid} ${signalNumber(signal)} ${Number(always)}`);
        else command.kill(signal);
      };
      this.#pass = (signal, early) => {
        // A hang-up goes to a session's leader alone, which we are under `ssh -t` or in a tmux window of our own.
        const hungUp = signal === 'SIGHUP' && this.#leadsSession;
        if (launcher || hungUp || !FROM_TERMINAL.includes(signal)) send(signal, early);
        if (hungUp) send('SIGCONT', true);
      };
      this.#flush(true);
    };
    command.started.then(begin, () => {});
  }

  /** For a command that died of SIGINT. A shell that got it too leaves its loop only if we die of it as well. */
  dieIfInterrupted(): void {
    if (WINDOWS) return;
    process.once('exit', () => {
      if (this.#interrupted) process.removeAllListeners('SIGINT').kill(process.pid, 'SIGINT');
    });
  }

  #flush(early: boolean): void {
    if (!this.#pass) return;
    for (const signal of this.#waiting) this.#pass(signal, early);
    this.#waiting.clear();
  }
}
