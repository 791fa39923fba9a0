import type { Command } from 'commander';
import { replay } from '../recording/replay';
import { renderMarkdown } from '../report/markdown';
import { renderText } from '../report/text';
import { addGateFlag, type GateFlags, gateStatus } from './gate';
import { describeTerminal, STDOUT, toJson, write } from './output';
import { addReplayFlags, type ReplayFlags } from './replay-flags';

async function report(file: string, flags: ReplayFlags & GateFlags): Promise<void> {
  const summary = await replay(file, { from: flags.from, to: flags.to });
  const render = {
    text: () => renderText(summary, { ...describeTerminal(STDOUT), title: file }),
    json: () => toJson(summary),
    markdown: () => renderMarkdown(summary, file),
  };
  write(STDOUT, render[flags.format]());
  process.exitCode = gateStatus(summary, flags);
}

export function defineReport(program: Command): void {
  addGateFlag(addReplayFlags(program.command('report')))
    .summary('report on a recording')
    .description('Reads a recording that --output made, and reports on it to standard output.')
    .argument('<file>')
    .addHelpText(
      'after',
      `
Examples:
  procscope report build.ndjson
  procscope report nomad.ndjson --from 30s --format markdown`,
    )
    .action(report);
}
