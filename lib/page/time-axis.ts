import { button, element } from './dom';

const NARROWEST_MS = 10;

/** The stretch of time that all the charts show. */
export class TimeAxis {
  fromMs = 0;
  toMs: number;
  readonly #durationMs: number;
  readonly #listeners: (() => void)[] = [];

  constructor(durationMs: number) {
    this.toMs = this.#durationMs = Math.max(durationMs, NARROWEST_MS);
  }

  /** Also calls it now. */
  follow(listener: () => void): void {
    this.#listeners.push(listener);
    listener();
  }

  show(fromMs: number, toMs: number): void {
    const spanMs = Math.min(this.#durationMs, Math.max(NARROWEST_MS, toMs - fromMs));
    this.fromMs = Math.max(0, Math.min(fromMs, this.#durationMs - spanMs));
    this.toMs = this.fromMs + spanMs;
    for (const listener of this.#listeners) listener();
  }

  showsEnd(): boolean {
    return this.toMs >= this.#durationMs;
  }

  reset(): void {
    this.show(0, this.#durationMs);
  }

  /** Buttons, and the keys that do the same. */
  toolbar(): HTMLElement {
    const move = (start: number, end: number) => (): void => {
      const spanMs = this.toMs - this.fromMs;
      this.show(this.fromMs + start * spanMs, this.fromMs + end * spanMs);
    };
    const actions: [label: string, keys: string[], act: () => void][] = [
      ['Zoom in', ['+', '='], move(0.25, 0.75)],
      ['Zoom out', ['-'], move(-0.5, 1.5)],
      ['Earlier', ['ArrowLeft'], move(-0.25, 0.75)],
      ['Later', ['ArrowRight'], move(0.25, 1.25)],
      ['Show all', ['0'], () => this.reset()],
    ];
    addEventListener('keydown', ({ key, ctrlKey, metaKey, altKey }) => {
      if (!ctrlKey && !metaKey && !altKey) actions.find(([, keys]) => keys.includes(key))?.[2]();
    });
    const range = element('output', 'range');
    this.follow(() => (range.value = `${(this.fromMs / 1000).toFixed(2)} s to ${(this.toMs / 1000).toFixed(2)} s`));
    const hint = element('span', 'hint', 'Drag across a chart to zoom. Keys: + − ← → 0');
    return element('div', 'toolbar', ...actions.map(([label, , act]) => button('', act, label)), range, hint);
  }
}
