import type { Command } from 'commander';
import { replay } from '../recording/replay';
import { readTimeline } from '../recording/timeline';
import { renderCapturePage } from '../report/html';
import { renderMarkdown } from '../report/markdown';
import { renderText } from '../report/text';
import { renderTrace } from '../report/trace';
import { addGateFlag, type GateFlags, gateStatus } from './gate';
import { pipeable } from './glyphs';
import { complain, DASH, describeTerminal, STDOUT, toJson, UsageError, write, writeFile } from './output';
import { readLog, readPageAssets } from './page-files';
import { addReplayFlags, type ReplayFlags } from './replay-flags';

const FORMATS = ['text', 'json', 'markdown', 'html', 'trace'] as const;

interface ReportFlags extends ReplayFlags<(typeof FORMATS)[number]>, GateFlags {
  log?: string;
}

async function report(file: string, flags: ReportFlags): Promise<void> {
  const { format, from, to } = flags;
  if (flags.log !== undefined && format === 'json')
    throw new UsageError('--log does not go with --format json; choose another format');
  const drawn = format === 'html' || format === 'trace' || flags.log !== undefined;
  const timeline = drawn ? await readTimeline(file, { from, to }) : undefined;
  const summary = timeline?.summary ?? (await replay(file, { from, to }));
  const log = timeline && flags.log !== undefined ? await readLog(flags.log, timeline) : undefined;

  if (timeline && format === 'html') writeFile(DASH, renderCapturePage(timeline, file, log, readPageAssets()));
  else if (timeline && format === 'trace') writeFile(DASH, pipeable(renderTrace(timeline, log)));
  else if (format === 'markdown') write(STDOUT, renderMarkdown(summary, file, log));
  else if (format === 'json') write(STDOUT, toJson(summary));
  else write(STDOUT, renderText(summary, { ...describeTerminal(STDOUT), title: file, log }));
  if (log?.notice && log.lines.length === 0) complain(`${flags.log}: ${log.notice}`);
  process.exitCode = gateStatus(summary, flags);
}

export function defineReport(program: Command): void {
  addGateFlag(addReplayFlags(program.command('report'), FORMATS))
    .summary('report on a recording')
    .description('Reads a recording that --output made, and reports on it to standard output.')
    .argument('<file>')
    .option('--log <file>', "put the program's own log lines at their times")
    .addHelpText(
      'after',
      `
Examples:
  procscope report build.ndjson
  procscope report nomad.ndjson --from 30s --format markdown
  procscope report apply.ndjson --log terraform.log --format html > apply.html`,
    )
    .action(report);
}
