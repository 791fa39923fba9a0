// The entry point procscope/report.
import { BOOLEAN, invalid, isPath, type Rules, TOP } from '../model/checks';
import { ProcscopeError } from '../model/errors';
import type { Summary } from '../model/types';
import { checkWindow, isSummary, WINDOW_RULES } from '../recording/replay';
import { readInput, renderInput, type RenderOptions } from './reports';

export type { RenderOptions };

const RULES: Rules<RenderOptions> = {
  format: ['text, markdown or html', (value) => value === 'text' || value === 'markdown' || value === 'html'],
  title: ['a string', (value) => typeof value === 'string'],
  width: ['a whole number of 20 or more', (value) => Number.isInteger(value) && (value as number) >= 20],
  color: BOOLEAN,
  top: TOP,
  log: ['a path or an array of paths', (value) => [value].flat().every(isPath)],
  ...WINDOW_RULES,
};

function renderSummary(summary: Summary, options: RenderOptions): string {
  const refused = options.format === 'html' ? 'html' : ['from', 'to', 'log'].find((name) => name in options);
  if (refused) throw invalid(`"${refused}" needs a recording, and not a Summary`);
  try {
    return renderInput({ summary }, options);
  } catch (cause) {
    const message = 'the Summary is incomplete, or is from another release; give its recording instead';
    throw new ProcscopeError('ERR_INVALID_ARGUMENT', message, { cause });
  }
}

/** The report of `procscope report`, from a recording or a Summary. It needs no addon, and works on any platform. */
export function render(capture: string | URL | Summary, options: RenderOptions = {}): Promise<string> {
  const checked = checkWindow(options, RULES);
  if (isSummary(capture)) return Promise.resolve(renderSummary(capture, checked));
  if (!isPath(capture)) throw invalid('render takes the path of a recording, or a Summary', capture);
  return readInput(capture, checked).then((input) => renderInput(input, checked));
}
