import type { Command } from 'commander';
import { compare } from '../recording/replay';
import { readTimeline } from '../recording/timeline';
import { readPageAssets } from '../render/page-files';
import { renderComparisonMarkdown, renderComparisonText } from '../report/comparison';
import { renderComparisonPage } from '../report/html';
import { DASH, describeTerminal, STDOUT, toJson, write, writeFile } from './output';
import { addReplayFlags, type ReplayFlags } from './replay-flags';

const FORMATS = ['text', 'json', 'markdown', 'html'] as const;

async function compareFiles(
  first: string,
  others: string[],
  { from, to, format, top }: ReplayFlags<(typeof FORMATS)[number]>,
): Promise<void> {
  const files = [first, ...others];
  const timelines = format === 'html' ? await Promise.all(files.map((file) => readTimeline(file, { from, to }))) : [];
  const comparison = await compare(format === 'html' ? timelines.map(({ summary }) => summary) : files, { from, to });
  const render = {
    text: () => renderComparisonText(comparison, files, describeTerminal(STDOUT).width, top),
    json: () => toJson(comparison),
    markdown: () => renderComparisonMarkdown(comparison, files, top),
    html: () => renderComparisonPage(comparison, timelines, files, readPageAssets()),
  };
  if (format === 'html') writeFile(DASH, render.html());
  else write(STDOUT, render[format]());
}

export function defineCompare(program: Command): void {
  addReplayFlags(program.command('compare'), FORMATS)
    .summary('compare recordings, role by role')
    .description('Compares the first recording with the last, as rates. Runs at several sizes show how costs grow.')
    .argument('<before>')
    .argument('<after...>')
    .addHelpText(
      'after',
      `
Examples:
  procscope compare old.ndjson new.ndjson --from 10s
  procscope compare 20-tasks.ndjson 50-tasks.ndjson 100-tasks.ndjson`,
    )
    .action(compareFiles);
}
