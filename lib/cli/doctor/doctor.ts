import type { Command } from 'commander';
import { formatCount, formatMs, plural, printable } from '../../model/format';
import type { Capabilities } from '../../model/types';
import { wrap } from '../../report/layout';
import { capabilities } from '../../sampling/capabilities';
import { addHelp } from '../help';
import { describeTerminal, STDOUT, toJson, write } from '../terminal/output';
import { adviceOn, platformNotes } from './advice';
import { type SelfCheck, selfCheck } from './check';

interface Diagnosis extends Capabilities, SelfCheck {
  version: string;
  node: string;
  missing: { source: string; cost: string; remedy: string }[];
  notes: string[];
}

function render(diagnosis: Diagnosis, width: number): string {
  const { platform, sources, clockStepMs, measuredStepMs, pace, missing, notes, checks } = diagnosis;
  const item = (label: string, text: string): string[] =>
    wrap([printable(text)], '', width - 9).map((line, row) => (row === 0 ? label : '').padEnd(9) + line);
  const working = Object.keys(sources).filter((name) => sources[name]);
  const machine = [platform.name, platform.release, platform.arch, plural(platform.cpus, 'processor')];
  return [
    ...wrap([...machine.map(printable), `Node ${diagnosis.node}`, `procscope ${diagnosis.version}`], ' · ', width),
    '',
    ...item('works', working.join(', ')),
    ...missing.flatMap(({ source, cost, remedy }, i) => [
      ...item('missing', `${source}: ${cost}`),
      ...(remedy === missing[i + 1]?.remedy ? [] : item('', remedy)),
    ]),
    ...item('clock', `CPU time moves in steps of ${formatMs(clockStepMs)}; measured: ${formatMs(measuredStepMs)}.`),
    ...item(
      'pace',
      `A sample cost ${formatCount(1000 * pace.sampleCostMs)} microseconds. Asked for 1,000 a second, it took ` +
        `${formatCount(pace.samplesPerSecond)}, and read a busy thread ${formatCount(pace.threadReadingsPerSecond)} times.`,
    ),
    ...notes.flatMap((note) => item('note', note)),
    '',
    'Checked against a known workload:',
    ...checks.flatMap(({ passed, detail }) => item(passed ? 'ok' : 'FAILED', detail)),
    '',
  ].join('\n');
}

export function define(program: Command): void {
  const command = program
    .command('doctor')
    .summary('show what works on this machine, and check the numbers')
    .description(
      'Shows what procscope can measure here and what is missing, then checks itself against a short known workload. ' +
        'It exits with 1 if a check fails.',
    )
    .option('--json', 'print JSON')
    .action(async ({ json }: { json?: boolean }) => {
      const found = capabilities();
      const absent = Object.keys(found.sources).filter((name) => !found.sources[name]);
      const { gaps, ...checked } = await selfCheck(found);
      const diagnosis: Diagnosis = {
        version: program.version() ?? '',
        node: process.versions.node,
        ...found,
        missing: absent.map((source) => ({ source, ...adviceOn(source, found.platform, gaps) })),
        notes: platformNotes(found.platform),
        ...checked,
      };
      write(STDOUT, json ? toJson(diagnosis) : render(diagnosis, describeTerminal(STDOUT).width));
      if (!diagnosis.checks.every(({ passed }) => passed)) process.exitCode = 1;
    });
  addHelp(command, { common: ['--json'], examples: ['', '--json > doctor.json'] });
}
