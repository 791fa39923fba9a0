import type { Command } from 'commander';
import { compare } from '../recording/replay';
import { renderComparisonMarkdown, renderComparisonText } from '../report/comparison';
import { describeTerminal, STDOUT, toJson, write } from './output';
import { addReplayFlags, type ReplayFlags } from './replay-flags';

async function compareFiles(first: string, others: string[], { from, to, format }: ReplayFlags): Promise<void> {
  const files = [first, ...others];
  const comparison = await compare(files, { from, to });
  const render = {
    text: () => renderComparisonText(comparison, files, describeTerminal(STDOUT).width),
    json: () => toJson(comparison),
    markdown: () => renderComparisonMarkdown(comparison, files),
  };
  write(STDOUT, render[format]());
}

export function defineCompare(program: Command): void {
  addReplayFlags(program.command('compare'))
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
