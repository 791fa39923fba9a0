import type { WriteStream } from 'node:tty';
import { drawable } from './glyphs';

// The alternate screen, with no cursor and no wrapping.
const ENTER = '\x1b[?1049h\x1b[?25l\x1b[?7l';
const LEAVE = '\x1b[?7h\x1b[?25h\x1b[?1049l';
const KEY = /\p{Cc}(?:\[[\d;]*[~A-Z]|O[A-Z])|[^]/gu;

/** Takes over a terminal, and gives it back however the process ends, short of SIGKILL. */
export class Screen {
  readonly #terminal: WriteStream;
  #taken = false;

  constructor(terminal: WriteStream, onKey: (key: string) => void, redraw: () => void) {
    this.#terminal = terminal;
    this.#take(true);
    process.once('exit', () => this.#take(false));
    terminal.on('resize', redraw);
    if (!process.stdin.isTTY) return;
    process.stdin.setEncoding('utf8').on('error', () => {});
    process.stdin.on('data', (text: string) => {
      for (const key of text.match(KEY) ?? []) {
        if (key !== '\x1a' || process.platform === 'win32') onKey(key);
        else this.#suspend(redraw);
      }
    });
  }

  draw(lines: readonly string[]): void {
    if (this.#taken)
      this.#terminal.write(`\x1b[H${lines.map((line) => `\x1b[2K${drawable(line, true)}`).join('\r\n')}`);
  }

  close(): void {
    this.#take(false);
    if (process.stdin.isTTY) process.stdin.pause();
  }

  /** In raw mode, Ctrl-Z is only a key. */
  #suspend(redraw: () => void): void {
    this.#take(false);
    process.kill(0, 'SIGTSTP');
    this.#take(true);
    redraw();
  }

  #take(taken: boolean): void {
    if (this.#taken === taken) return;
    this.#taken = taken;
    this.#terminal.write(taken ? ENTER : LEAVE);
    if (process.stdin.isTTY) process.stdin.setRawMode(taken);
  }
}
