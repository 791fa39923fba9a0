import type { ChildProcess, SpawnOptions } from 'node:child_process';
import { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';

export function spawn(file: string, args: string[], options: SpawnOptions): ChildProcess {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- slow to load, and most captures do not need it
  return (require('node:child_process') as typeof import('node:child_process')).spawn(file, args, options);
}

/** The lines of native/launcher/linux.cc, and of windows/look.h there. */
interface Lines {
  held: [pid: number, journal?: number, traceRefusal?: number];
  started: [];
  failed: [error: number];
  exited: [code: number];
  killed: [signal: number];
  call: [number: number, returned: number, error: number, count: number];
  ready: [protection: number];
  named: [call: string, count: number];
  looked: [refusal: number, stops?: number];
  close: [];
}

/** The control socket of a launcher, which is its last stream. Each line that it says is an event. */
export class LauncherChannel extends EventEmitter<Lines> {
  readonly #socket: Socket;

  constructor(launcher: ChildProcess) {
    super();
    this.#socket = launcher.stdio.at(-1) as Socket;
    let partial = '';
    this.#socket.setEncoding('utf8').on('data', (text: string) => {
      const lines = (partial + text).split('\n');
      partial = lines.pop() ?? '';
      for (const [word = '', ...rest] of lines.map((line) => line.split(' '))) {
        (this as EventEmitter).emit(word, ...rest.map((text) => (/^[A-Z]/.test(text) ? text : Number(text))));
      }
    });
    this.#socket.on('error', () => {}).on('close', () => this.emit('close'));
  }

  say(line: string): void {
    this.#socket.write(`${line}\n`);
  }

  keepAlive(keep: boolean): void {
    this.#socket[keep ? 'ref' : 'unref']();
  }

  /** The launcher exits. */
  close(): void {
    this.#socket.destroy();
  }
}
