// Figures and untrusted text, as people read them.
import type { LogLine } from './timeline';
import type { CpuTime } from './types';

export const UNKNOWN = '-';

/** The split is counted in ticks of 10 ms or more, so a share of less than this is noise. */
const LEAST_SPLIT_MS = 40;
/** A figure is marked once more than this share of it is an estimate. */
const MOST_UNMARKED_SHARE = 0.1;

/** Spells out whatever could move the cursor, change colours or reorder a line. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, (character) => {
    const code = character.charCodeAt(0);
    if (character === '\n') return '\\n';
    return code < 0x100 ? `\\x${code.toString(16).padStart(2, '0')}` : `\\u${code.toString(16).padStart(4, '0')}`;
  });
}

/** JSON that is as safe in a terminal. */
export function printableJson(value: unknown, indent = 0): string {
  return JSON.stringify(value, null, indent).replace(
    /[\x7f-\x9f\p{Zl}\p{Zp}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function formatCommand(argv: readonly string[]): string {
  return argv.map((arg) => (/^[^\s'"]+$/.test(arg) ? arg : `'${arg}'`)).join(' ');
}

export function formatCount(count: number | null): string {
  if (count === null) return UNKNOWN;
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

export function formatMs(ms: number | null): string {
  if (ms === null) return UNKNOWN;
  if (ms < 9.95) return ms === 0 ? '0 ms' : `${ms.toFixed(1)} ms`;
  if (ms < 999.5) return `${ms.toFixed(0)} ms`;
  if (ms < 600_000) return `${(ms / 1000).toFixed(ms < 9995 ? 2 : 1)} s`;
  return ms < 7_200_000 ? `${(ms / 60_000).toFixed(1)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

export function isEstimate(estimatedPart: number, whole: number): boolean {
  return estimatedPart > MOST_UNMARKED_SHARE * whole;
}

/** Marked if it is an estimate. */
export function formatCpuMs({ cpuMs, estimatedMs = 0 }: { cpuMs: number; estimatedMs?: number }): string {
  return (isEstimate(estimatedMs, cpuMs) ? '~' : '') + formatMs(cpuMs);
}

/** In powers of 1,000. */
export function formatBytes(bytes: number | null): string {
  if (bytes === null) return UNKNOWN;
  if (bytes < 999_500) return `${(bytes / 1e3).toFixed(0)} kB`;
  return bytes < 999.5e6 ? `${(bytes / 1e6).toFixed(bytes < 9.95e6 ? 1 : 0)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}

/** Takes a fraction, and never rounds it to 0% or 100%. */
export function formatPercent(share: number | null): string {
  if (share === null) return UNKNOWN;
  const percent = 100 * share;
  if (percent > 0 && percent < 0.05) return '<0.1%';
  if (percent > 99.5 && percent < 100) return `${(Math.floor(percent * 10) / 10).toFixed(1)}%`;
  return `${percent.toFixed(percent < 9.95 && Math.abs(percent - Math.round(percent)) > 1e-9 ? 1 : 0)}%`;
}

/** Of the CPU time whose split is known. */
export function kernelShare({ userMs, kernelMs }: CpuTime): number | null {
  return userMs + kernelMs < LEAST_SPLIT_MS ? null : Math.round((100 * kernelMs) / (userMs + kernelMs)) / 100;
}

/** Whether much of the time has no known split, as with processes that live for a few ticks. */
function isPartlySplit({ cpuMs, userMs, kernelMs }: CpuTime): boolean {
  return userMs + kernelMs < 0.85 * cpuMs;
}

/** The kernel's part of a short stretch of CPU time, going by its known split. Null if too little of that is known. */
export function estimateKernelMs(time: CpuTime): number | null {
  const splitMs = time.userMs + time.kernelMs;
  if (isPartlySplit(time) && splitMs < LEAST_SPLIT_MS) return null;
  return splitMs > 0 ? (time.cpuMs * time.kernelMs) / splitMs : 0;
}

/** Marked if it is an estimate. */
export function formatKernelShare(time: CpuTime, share = kernelShare(time)): string {
  return (share !== null && isPartlySplit(time) ? '~' : '') + formatPercent(share);
}

export function formatLogLine(line: LogLine): string {
  return `${(line.timeMs / 1000).toFixed(3).padStart(8)} s  ${printable(logLineText(line).replaceAll('\t', ' '))}`;
}

/** With its file, and the process that it is about. It is not yet safe to print. */
export function logLineText({ text, tie, file }: LogLine): string {
  const about = tie ? `[${tie.doubtful ? 'perhaps ' : ''}${tie.role}, pid ${tie.pid}] ` : '';
  return (file === undefined ? '' : `${file}: `) + about + text;
}

/** How a process or a task stands. */
export function formatStatus(life: { ended: boolean; exitCode: number | null; exitSignal: string | null }): string {
  if (!life.ended) return 'running';
  return printable(life.exitSignal ?? (life.exitCode === null ? 'ended' : `exit ${life.exitCode}`));
}
