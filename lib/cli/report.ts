import type { Command } from 'commander';
import { readMaterial, renderMaterial } from '../render/reports';
import { renderTrace } from '../report/trace';
import { amended } from './amend';
import { addGateFlag, gateStatus } from './gate';
import { pipeable } from './glyphs';
import { limitOption } from './limit';
import { type LogFlags, logOption } from './log-flag';
import { complain, DASH, describeTerminal, STDOUT, toJson, UsageError, write, writeFile } from './output';
import { addReplayFlags, type ReplayFlags } from './replay-flags';

const FORMATS = ['text', 'json', 'markdown', 'html', 'trace'] as const;

interface ReportFlags extends ReplayFlags<(typeof FORMATS)[number]>, LogFlags {}

async function report(file: string, flags: ReportFlags): Promise<void> {
  const { format, top } = flags;
  if (flags.log !== undefined && format === 'json')
    throw new UsageError('--log does not go with --format json; choose another format');
  const material = await amended(file, flags, (amend) => readMaterial(file, flags, amend));
  const { summary, timeline, log } = material;

  if (format === 'json') write(STDOUT, toJson(summary));
  else if (format === 'html') writeFile(DASH, renderMaterial(material, { format }));
  else if (format !== 'trace') write(STDOUT, renderMaterial(material, { format, top, ...describeTerminal(STDOUT) }));
  else if (timeline) writeFile(DASH, pipeable(renderTrace(timeline, log)));
  for (const { shown, notice } of log?.files ?? []) if (shown === 0) complain(notice);
  process.exitCode = gateStatus(summary, flags);
}

export function define(program: Command): void {
  addGateFlag(addReplayFlags(program.command('report'), FORMATS))
    .summary('report on a recording')
    .description('Reads a recording that --output made, and reports on it to standard output.')
    .argument('<file>')
    .addOption(limitOption())
    .addOption(logOption())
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
