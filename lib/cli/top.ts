import type { WriteStream } from 'node:tty';
import { type Command, Option } from 'commander';
import type { Finding } from '../model/types';
import { truncate } from '../report/layout';
import { type Reading, SORTS, topFrame, type View } from '../report/top-frame';
import type { Sampler } from '../sampling/sampler';
import { MACHINE_INTERVAL_MS } from '../sampling/watch-machine';
import { stopOnSignals, untilDone } from './capture';
import { durationBetween } from './flags/duration';
import { addDurationFlag, budgetOption, roleOption, type RolePatterns } from './flags/sampling';
import { addTargetFlags, chooseScope, namesTarget, requireMatch, type TargetFlags, watchScope } from './flags/target';
import { addHelp } from './help';
import { describeTerminal, STDOUT, terminalAt, write } from './terminal/output';
import { Screen } from './terminal/screen';

interface TopFlags extends TargetFlags {
  refresh: number;
  duration?: number;
  budget?: number;
  role?: RolePatterns;
  sort: View['sort'];
  threads?: boolean;
  fold: boolean;
  syscalls?: boolean;
}

type Frame = (width: number) => ReturnType<typeof topFrame>;

function onFrames(sampler: Sampler, refreshMs: number, view: View, show: (frame: Frame, first: boolean) => void): void {
  let before: Reading | undefined;
  let findings: Finding[] = [];
  let samples = 0;
  // The tree is as of the last sample of a batch, so a frame waits for that one.
  sampler.on('sample', (sample) => {
    // The counters of the first are older than its time, so a rate from there would be too high.
    if (samples++ === 0) return;
    const earlyMs = before ? before.summary.sampling.intervalMs / 2 : 0;
    if (sample.partial || (before && sample.timeMs - before.sample.timeMs < refreshMs - earlyMs)) return;
    const summary = sampler.summary();
    if (sample.timeMs !== summary.durationMs) return;
    const [now, previous] = [{ sample, tree: sampler.tree(), summary }, before];
    [before, findings] = [now, summary.findings];
    show((width) => topFrame(now, previous ?? now, findings, view, width), !previous);
  });
}

function interact(sampler: Sampler, terminal: WriteStream, refreshMs: number, view: View): Screen {
  let frame: Frame | undefined;
  let scroll = 0;
  const draw = (): void => {
    const { width, color } = describeTerminal(STDOUT);
    const height = terminal.rows || 24;
    const { head, rows } = frame?.(width) ?? { head: [], rows: [] };
    const room = Math.max(0, height - head.length - 1);
    scroll = Math.max(0, Math.min(scroll, rows.length - room));
    const body = Array.from({ length: room }, (_, row) => rows[scroll + row] ?? '');
    const keys = `q quit · f ${view.folded ? 'unfold' : 'fold'} · t threads · s sort (${view.sort})${rows.length > room ? ' · ↑↓ scroll' : ''}`;
    const lines = [...head, ...body, truncate(keys, width)].slice(0, height);
    const painted = (line: string): string =>
      line.replace(/█+/g, '\x1b[36m$&\x1b[39m').replace(/▒+/g, '\x1b[33m$&\x1b[39m');
    screen.draw(color ? lines.map(painted) : lines);
  };
  const actions: Record<string, () => unknown> = {
    q: () => sampler.stop(),
    '\x03': () => sampler.stop(),
    f: () => (view.folded = !view.folded),
    t: () => (view.threads = !view.threads),
    s: () => (view.sort = SORTS[(SORTS.indexOf(view.sort) + 1) % SORTS.length] ?? 'cpu'),
    '\x1b[A': () => scroll--,
    '\x1b[B': () => scroll++,
    '\x1b[5~': () => (scroll -= terminal.rows >> 1),
    '\x1b[6~': () => (scroll += terminal.rows >> 1),
  };
  const onKey = (key: string): void => {
    actions[key.replace('\x1bO', '\x1b[')]?.();
    draw();
  };
  const screen = new Screen(terminal, onKey, draw);
  onFrames(sampler, refreshMs, view, (next) => {
    frame = next;
    draw();
  });
  return screen;
}

function printFrames(sampler: Sampler, refreshMs: number, view: View): undefined {
  onFrames(sampler, refreshMs, view, (frame, first) => {
    if (first) return;
    const { head, rows } = frame(describeTerminal(STDOUT).width);
    if (!write(STDOUT, `${[...head, ...rows].join('\n')}\n\n`)) void sampler.stop();
  });
}

async function top(pids: number[], flags: TopFlags): Promise<void> {
  const chosen = chooseScope(pids, { ...flags, all: !namesTarget(pids, flags) });
  await requireMatch(chosen);
  const sampler = watchScope(chosen, {
    // A whole number of samples makes a frame.
    intervalMs: chosen.target ? 100 : flags.refresh / Math.ceil(flags.refresh / (2 * MACHINE_INTERVAL_MS)),
    syscalls: flags.syscalls,
    cpuBudgetPercent: flags.budget,
    roles: flags.role,
  });
  stopOnSignals(sampler);
  const view = { folded: flags.fold, threads: flags.threads ?? false, sort: flags.sort };
  const terminal = process.env.TERM === 'dumb' ? undefined : terminalAt(STDOUT);
  const screen = terminal
    ? interact(sampler, terminal, flags.refresh, view)
    : printFrames(sampler, flags.refresh, view);
  try {
    await untilDone(sampler, flags);
  } finally {
    screen?.close();
  }
}

export function define(program: Command): void {
  const command = addDurationFlag(addTargetFlags(program.command('top')))
    .summary('watch a process tree, or the whole machine, live')
    .description(
      'Shows a live tree, with user and kernel time for each role; with no target, the whole machine. Into a pipe, it prints plain frames.',
    )
    .addOption(
      new Option('--refresh <time>', 'time between frames')
        .argParser(durationBetween(200, 3_600_000))
        .default(1000, '1s'),
    )
    .addOption(new Option('--sort <by>', 'the order of rows (key s)').choices(SORTS).default('cpu'))
    .addOption(budgetOption())
    .addOption(roleOption())
    .option('--threads', 'show the busiest threads of each row (key t)')
    .option('--no-fold', 'give each process a row (key f)')
    .option('--syscalls', 'name the system call of a spin (traces it briefly)')
    .action(top);
  addHelp(command, {
    common: ['--name', '--service', '--threads', '--sort', '--refresh'],
    examples: ['', '--name nomad', '4242 --threads --duration 10s > frames.txt'],
  });
}
