import { Analysis } from '../analysis/analysis';
import { compareSummaries } from '../analysis/compare/rates';
import type { Observer } from '../analysis/stream';
import { between, checkRules, invalid, isPath, isPlain, type Rules, TOP } from '../model/checks';
import type { Comparison } from '../model/comparison';
import { formatMs } from '../model/format';
import type { CaptureRecord } from '../model/records';
import type { Sample, Summary } from '../model/types';
import { readWindow } from './reader';

/** A part of a recording, in milliseconds from its start. The part's own times and counters start at 0. */
export interface WindowOptions {
  from?: number;
  to?: number;
}

/** Options of `replay`. */
export interface ReplayOptions extends WindowOptions {
  onSample?: (sample: Sample) => void;
  /** Makes the Summary's `costliest` and `threads` this long, if that is more than 20. At most 1,000. */
  top?: number;
}

/** @internal Changes a record on its way from a file to the analysis. */
export type Amend = (record: CaptureRecord) => CaptureRecord;

/** @internal */
export const WINDOW_RULES: Rules<WindowOptions> = { from: between(0, Infinity), to: between(0, Infinity) };
const REPLAY_RULES: Rules<ReplayOptions> = {
  ...WINDOW_RULES,
  top: TOP,
  onSample: ['a function', (value) => typeof value === 'function'],
};

/** @internal */
export function checkWindow<Options extends WindowOptions>(
  options: Options,
  rules = WINDOW_RULES as Rules<Options>,
): Options {
  const checked = checkRules(options, rules);
  if ((checked.from ?? 0) >= (checked.to ?? Infinity)) throw invalid('the window is empty: "from" must be before "to"');
  return checked;
}

/** @internal */
export async function analyse(
  file: string | URL,
  { from = 0, to = Infinity, onSample, top = 0, amend }: ReplayOptions & { amend?: Amend },
  ...observers: Observer[]
): Promise<Analysis> {
  let analysis: Analysis | undefined;
  const lengthMs = await readWindow(file, from, to, (recorded: CaptureRecord) => {
    let record = amend?.(recorded) ?? recorded;
    if (record.type === 'start') {
      record = { ...record, listed: Math.max(record.listed, top) };
      analysis = new Analysis(
        record,
        {
          wants: (name) => name === 'sample' && onSample !== undefined,
          put: (_, sample) => onSample?.(sample as Sample),
        },
        ...observers,
      );
    }
    analysis?.apply(record);
  });
  if (!analysis)
    throw invalid(`${String(file)} is ${formatMs(lengthMs)} long, so it has nothing from ${formatMs(from)} on`);
  if (analysis.tree.timeMs === 0 && (from > 0 || to < Infinity)) {
    throw invalid(`${String(file)} has fewer than two samples in that window; widen it`);
  }
  return analysis;
}

async function summarize(file: string | URL, options: ReplayOptions): Promise<Summary> {
  return (await analyse(file, options)).summary();
}

/** Reads a recording back to the Summary of its capture. It needs no addon, and works on any platform. */
export function replay(file: string | URL, options: ReplayOptions = {}): Promise<Summary> {
  if (!isPath(file)) throw invalid('the recording must be a path', file);
  return summarize(file, checkWindow(options, REPLAY_RULES));
}

/** @internal */
export function isSummary(value: unknown): value is Summary {
  return isPlain(value) && 'timeline' in value && 'roles' in value && Array.isArray(value.roles);
}

/** Compares the first capture with the last, role by role. Each is a recording, or a Summary, which has no window. */
export function compare(
  captures: readonly (string | URL | Summary)[],
  options: WindowOptions = {},
): Promise<Comparison> {
  if (!Array.isArray(captures) || captures.length < 2 || !captures.every((each) => isPath(each) || isSummary(each))) {
    throw invalid('compare takes an array of two or more recordings or Summaries', captures);
  }
  const window = checkWindow(options);
  const loading = captures.map(async (capture) => (isSummary(capture) ? capture : summarize(capture, window)));
  return Promise.all(loading).then((summaries) => compareSummaries(summaries as [Summary, Summary]));
}
