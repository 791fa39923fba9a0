import type { Command } from 'commander';
import { readInput, renderInput } from '../render/reports';
import { renderTrace } from '../report/chrome-trace';
import { amended } from './amend';
import { addGateFlag, gateStatus } from './flags/gate';
import { limitOption } from './flags/limit';
import { type LogFlags, logOption } from './flags/log';
import { addReplayFlags, type ReplayFlags } from './flags/replay';
import { addHelp } from './help';
import { pipeable } from './terminal/glyphs';
import { complain, DASH, describeTerminal, STDOUT, toJson, UsageError, write, writeFile } from './terminal/output';

const FORMATS = ['text', 'json', 'markdown', 'html', 'trace'] as const;

interface ReportFlags extends ReplayFlags<(typeof FORMATS)[number]>, LogFlags {}

async function report(file: string, flags: ReportFlags): Promise<void> {
  const { format, top } = flags;
  if (flags.log !== undefined && format === 'json')
    throw new UsageError('--log does not go with --format json; choose another format');
  const input = await amended(file, flags, (amend) => readInput(file, flags, amend));
  const { summary, timeline, log } = input;

  if (format === 'json') write(STDOUT, toJson(summary));
  else if (format === 'html') writeFile(DASH, renderInput(input, { format }));
  else if (format !== 'trace') write(STDOUT, renderInput(input, { format, top, ...describeTerminal(STDOUT) }));
  else if (timeline) writeFile(DASH, pipeable(renderTrace(timeline, log)));
  for (const { shown, notice } of log?.files ?? []) if (shown === 0) complain(notice);
  process.exitCode = gateStatus(summary, flags);
}

export function define(program: Command): void {
  const command = addGateFlag(addReplayFlags(program.command('report'), FORMATS))
    .summary('report on a recording')
    .description('Reads a recording that --output made, and reports on it to standard output.')
    .argument('<file>')
    .addOption(limitOption())
    .addOption(logOption())
    .action(report);
  addHelp(command, {
    common: ['--format', '--from', '--to', '--log', '--top'],
    examples: [
      'build.ndjson',
      'apply.ndjson --log terraform.log --format html > apply.html',
      'nomad.ndjson --from 30s --format markdown',
    ],
  });
}
