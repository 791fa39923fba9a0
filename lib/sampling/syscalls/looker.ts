// Asks a launcher to look at one thread's system calls, and makes sense of its answer.
import { constants } from 'node:os';
import type { CallCount } from '../../model/records';
import { sumOf } from '../../model/sum';
import { addon, isDisabled } from '../addon';
import { LauncherChannel, spawn } from '../launcher/channel';
import { explainRefusal } from '../launcher/ptrace-refusal';
import { WINDOWS } from '../system/platform';
import { syscallName } from './names';

export interface Question {
  pid: number;
  tid: number;
  /** Of the time, lately. */
  busyShare: number;
}

/** It has neither if the thread has gone. */
export interface Answer {
  calls?: CallCount[];
  gap?: string;
}

const ERRORS = new Map(
  // The last is the launcher's number for a read that gave no bytes.
  Object.entries({ ...constants.errno, EOF: 4095 })
    .reverse()
    .map(([name, number]) => [number, name]),
);

const ERROR_INVALID_PARAMETER = 87;
/** By ERROR_NOT_SUPPORTED and ERROR_EXE_MACHINE_TYPE_MISMATCH. */
const WINDOWS_GAPS: Record<number, string> = { 50: 'syscalls-unsafe', 216: 'syscalls-unavailable' };
/** The likelier first. I/O sleeps too, on a pipe or a console. */
const MAY_SLEEP = [
  /^Nt(Wait|Delay|RemoveIoCompletion|SignalAndWait|AlpcSendWait|ReplyWait|User(GetMessage|MsgWait|WaitMessage))/,
  /^Nt(Read|Write|FsControl|DeviceIoControl|FlushBuffers)File/,
];

/** Windows shows where a thread is, also while it sleeps. The stops that its idle time explains are no busy calls. */
export function withoutSleep(calls: readonly CallCount[], stops: number, busyShare: number): CallCount[] {
  let asleep = stops * Math.max(0, 1 - busyShare);
  for (const names of MAY_SLEEP) {
    const found = sumOf(calls, ({ name, count }) => (names.test(name) ? count : 0));
    const kept = Math.max(0, 1 - asleep / found);
    calls = calls.map((call) => (names.test(call.name) ? { ...call, count: Math.round(kept * call.count) } : call));
    asleep = Math.max(0, asleep - found);
  }
  return calls.filter(({ count }) => count > 0);
}

/** Undefined if the launcher cannot be run. It exits when its channel closes, and keeps no host alive. */
export function startLookingLauncher(): LauncherChannel | undefined {
  // On Windows, Node kills its children when it dies, unless they are detached. One may be holding a thread.
  const args = WINDOWS ? ['--look', '3', isDisabled('stateChange') ? '0' : '1'] : ['3'];
  const launcher = spawn(addon().launcherPath, args, {
    stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
    detached: WINDOWS,
  });
  launcher.on('error', () => {}).unref();
  if (launcher.pid === undefined) return undefined;
  const channel = new LauncherChannel(launcher);
  channel.keepAlive(false);
  return channel;
}

/** One question at a time. */
export class Looker {
  readonly #channel: LauncherChannel;
  readonly #isAncestor: boolean;
  #question: Question | undefined;
  #calls: CallCount[] = [];

  constructor(channel: LauncherChannel, isAncestor: boolean, onAnswer: (answer: Answer) => void) {
    this.#isAncestor = isAncestor;
    this.#channel = channel
      .on('call', (number, returned, error, count) => {
        const atOnce = returned === 0 ? null : returned === 1;
        this.#calls.push({ name: syscallName(number), atOnce, error: ERRORS.get(error) ?? null, count });
      })
      .on('named', (name, count) => this.#calls.push({ name, atOnce: null, error: null, count }))
      .on('looked', (refusal, stops = 0) => {
        if (this.#question) onAnswer(this.#toAnswer(this.#question, refusal, stops));
      });
  }

  ask(question: Question): void {
    [this.#question, this.#calls] = [question, []];
    this.#channel.say(`look ${question.pid} ${question.tid} ${isDisabled('seize') ? 0 : 1}`);
  }

  #toAnswer({ pid, tid, busyShare }: Question, refusal: number, stops: number): Answer {
    if (refusal === 0) return { calls: WINDOWS ? withoutSleep(this.#calls, stops, busyShare) : this.#calls };
    if (WINDOWS) {
      if (refusal === ERROR_INVALID_PARAMETER) return {};
      return { gap: WINDOWS_GAPS[refusal] ?? 'syscalls-protected' };
    }
    if (refusal === constants.errno.ESRCH || refusal === constants.errno.ENOENT) return {};
    return { gap: `syscalls-${explainRefusal(refusal, `/proc/${pid}/task/${tid}`, this.#isAncestor)}` };
  }
}
