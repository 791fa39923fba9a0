import type { Command } from 'commander';
import { type Amend, analyse, checkWindow, compare } from '../recording/replay';
import { readTimeline } from '../recording/timeline';
import { readPageAssets } from '../render/page-files';
import { renderComparisonMarkdown, renderComparisonText } from '../report/comparison';
import { renderComparisonPage } from '../report/html';
import { amended } from './amend';
import { failAboveOption, riseStatus } from './flags/fail-above';
import { addReplayFlags, type ReplayFlags } from './flags/replay';
import { addHelp } from './help';
import { DASH, describeTerminal, STDOUT, toJson, write, writeFile } from './terminal/output';

const FORMATS = ['text', 'json', 'markdown', 'html'] as const;

async function compareFiles(
  first: string,
  others: string[],
  flags: ReplayFlags<(typeof FORMATS)[number]> & { failAbove?: number },
): Promise<void> {
  const files = [first, ...others];
  const { from, to, format, top } = flags;
  const window = checkWindow({ from, to });
  const readAll = <T>(read: (file: string, amend: Amend) => Promise<T>): Promise<T[]> =>
    Promise.all(files.map((file) => amended(file, flags, (amend) => read(file, amend))));
  const timelines = format === 'html' ? await readAll((file, amend) => readTimeline(file, window, amend)) : [];
  const comparison = await compare(
    format === 'html'
      ? timelines.map(({ summary }) => summary)
      : await readAll(async (file, amend) => (await analyse(file, { ...window, amend })).summary()),
  );
  const render = {
    text: () => renderComparisonText(comparison, files, describeTerminal(STDOUT).width, top),
    json: () => toJson(comparison),
    markdown: () => renderComparisonMarkdown(comparison, files, top),
    html: () => renderComparisonPage(comparison, timelines, files, readPageAssets()),
  };
  if (format === 'html') writeFile(DASH, render.html());
  else write(STDOUT, render[format]());
  process.exitCode = riseStatus(comparison, flags.failAbove);
}

export function define(program: Command): void {
  const command = addReplayFlags(program.command('compare'), FORMATS)
    .summary('compare recordings, role by role')
    .description(
      'Compares the first recording with the last: as rates, and as totals for commands that ran to their end. ' +
        'Runs at several sizes show how costs grow.',
    )
    .addOption(failAboveOption())
    .argument('<before>')
    .argument('<after...>')
    .action(compareFiles);
  addHelp(command, {
    common: ['--format', '--from', '--to', '--fail-above'],
    examples: [
      'old.ndjson new.ndjson --from 10s',
      'main.ndjson.gz branch.ndjson.gz --fail-above 20%',
      '20-tasks.ndjson 50-tasks.ndjson 100-tasks.ndjson',
    ],
  });
}
