import {
  formatBytes,
  formatKernelShare,
  formatMs,
  formatPercent,
  kernelShare,
  plural,
  printable,
} from '../../model/format';
import type { Sample } from '../../model/types';
import { truncate } from '../../report/layout';
import type { Sampler } from '../../sampling/sampler';
import { describeTerminal, type Output, terminalAt, write } from './output';

const REDRAW_MS = 500;
const CLEAR_LINE = '\r\x1b[K';

function describe(now: Sample, before: Sample): string {
  const used = {
    cpuMs: now.cpuMs - before.cpuMs,
    userMs: now.userMs - before.userMs,
    kernelMs: now.kernelMs - before.kernelMs,
  };
  const share = kernelShare(used);
  return [
    formatMs(now.timeMs),
    `CPU ${formatPercent(now === before ? null : used.cpuMs / (now.timeMs - before.timeMs))}`,
    ...(share === null ? [] : [`${formatKernelShare(used)} kernel`]),
    plural(now.processCount, 'process', 'processes'),
    `RSS ${formatBytes(now.rssBytes || null)}`,
    'Ctrl-C to finish',
  ].join(' · ');
}

const isRedrawable = (output: Output): boolean => terminalAt(output) !== undefined && process.env.TERM !== 'dumb';

export function clearStatusLine(output: Output): void {
  if (isRedrawable(output)) write(output, CLEAR_LINE);
}

/** Keeps one line of a terminal up to date, and clears it at the end. */
export function showStatusLine(sampler: Sampler, output: Output): void {
  if (!isRedrawable(output)) return;
  let drawn: Sample | undefined;
  sampler.on('sample', (sample) => {
    if (sample.partial || (drawn && sample.timeMs - drawn.timeMs < REDRAW_MS)) return;
    // The terminal's echo of Ctrl-C must fit too, or the line could not be cleared.
    const width = describeTerminal(output).width - '^C '.length;
    write(output, CLEAR_LINE + truncate(describe(sample, drawn ?? sample), width));
    drawn = sample;
  });
  sampler.on('finding', ({ kind, role, severity }) =>
    write(output, `${CLEAR_LINE}${printable(`found ${kind} in ${role} (${severity})`)}\n`),
  );
  const clear = (): void => void write(output, CLEAR_LINE);
  sampler.on('end', clear).on('error', clear);
}
