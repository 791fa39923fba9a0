// From a recording to a report, for `render` and for the command.
import type { HeldRecording } from '../model/page';
import type { Log, Timeline } from '../model/timeline';
import type { Summary } from '../model/types';
import { type Amend, analyse, checkWindow, type WindowOptions } from '../recording/replay';
import { readTimeline } from '../recording/timeline';
import { renderCapturePage } from '../report/html';
import { renderMarkdown } from '../report/markdown';
import { renderText } from '../report/text';
import { readLog } from './log-files';
import { RecordingPacker } from './packer';
import { readPageAssets } from './page-files';

/** Options of `render`. `from`, `to` and `log` need a recording. */
export interface RenderOptions extends WindowOptions {
  /** Default: `text`. `html` needs a recording. */
  format?: 'text' | 'markdown' | 'html';
  /** The heading. Default: the launched command, or else the recording's path. */
  title?: string;
  /** The columns that text may take, 20 or more. Default: 100. */
  width?: number;
  /** Whether text has a terminal's colours. Default: false. */
  color?: boolean;
  /** The length of every table in text and markdown, up to 1,000. A Summary may list fewer. */
  top?: number;
  /** The program's own log file, or several, whose lines are put at their times. */
  log?: string | URL | readonly (string | URL)[];
}

/** @internal */
export interface ReportInput {
  summary: Summary;
  /** The heading, unless the caller has one. */
  title?: string;
  timeline?: Timeline;
  log?: Log;
  held?: HeldRecording;
}

/** @internal A timeline takes a second reading of the file, so there is one only where it is needed. */
export async function readInput(
  file: string | URL,
  {
    format,
    from,
    to,
    log,
    top,
    optionalLogs,
  }: Omit<RenderOptions, 'format'> & { format?: string; optionalLogs?: boolean },
  amend?: Amend,
): Promise<ReportInput> {
  const logs = [log ?? []].flat();
  const drawn = format === 'html' || format === 'trace' || logs.length > 0;
  const packer = format === 'html' ? new RecordingPacker() : undefined;
  const timeline = drawn ? await readTimeline(file, { from, to, top }, amend, packer?.add) : undefined;
  const summary = timeline?.summary ?? (await analyse(file, { ...checkWindow({ from, to }), top, amend })).summary();
  return {
    summary,
    title: summary.command ? undefined : String(file),
    timeline,
    held: packer && { pieces: packer.finish(), fromMs: from ?? 0, toMs: to ?? null },
    log: timeline && logs.length > 0 ? await readLog(logs, timeline, { from, to, optional: optionalLogs }) : undefined,
  };
}

/** @internal */
export function renderInput(input: ReportInput, options: RenderOptions): string {
  const { summary, timeline, log, held } = input;
  const { format, title = input.title, width = 100, color = false, top } = options;
  if (timeline && held && format === 'html') return renderCapturePage(timeline, held, title, log, readPageAssets());
  if (format === 'markdown') return renderMarkdown(summary, title, log, top);
  return renderText(summary, { width, color, title, log, top });
}
