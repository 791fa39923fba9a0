// Chrome's Trace Event format, which Perfetto opens. Times are microseconds.
import { formatCommand, printableJson } from '../model/format';
import type { Log, Timeline } from '../model/timeline';
import { logNotices } from './log/merge';

/** The track for what concerns the whole tree. No real process has this pid. */
const TREE = 2 ** 31 - 1;

const micros = (ms: number): number => Math.round(Math.max(0, ms) * 1000);

function slice(name: string, pid: number, tid: number, startMs: number, endMs: number, args: object): object {
  return { ph: 'X', name, pid, tid, ts: micros(startMs), dur: micros(endMs) - micros(startMs), args };
}

function label(kind: 'process' | 'thread', pid: number, tid: number, name: string): object {
  return { ph: 'M', name: `${kind}_name`, pid, tid, args: { name } };
}

export function renderTrace({ summary, curves, processes }: Timeline, log?: Log): string {
  const counter = (name: string, values: (number | null)[]): object[] =>
    values.flatMap((value, i) =>
      value === null ? [] : { ph: 'C', name, pid: TREE, ts: micros(curves.timesMs[i] ?? 0), args: { value } },
    );
  // A viewer holds a counter's last value where it has none, so another track shows those stretches.
  const unsplit = curves.cpuPercent.map((percent, i) => (curves.kernelPercent[i] === null ? percent : 0));
  const traceEvents = [
    label('process', TREE, TREE, 'procscope: the whole tree'),
    ...counter('CPU %', curves.cpuPercent),
    ...counter('kernel CPU %', curves.kernelPercent),
    ...counter('CPU % of unknown split', curves.kernelPercent.includes(null) ? unsplit : []),
    ...counter('processes', curves.processes),
    ...counter('RSS bytes', curves.rssBytes),
    ...curves.roles.flatMap(({ name, estimated, cpuPercent }) =>
      counter(`${estimated ? 'estimated ' : ''}CPU % of ${name}`, cpuPercent),
    ),
    // Each gets a track, as slices on one track must nest.
    ...summary.findings.flatMap(({ kind, role, startMs, endMs, message, evidence }, i) => [
      label('thread', TREE, TREE - 2 - i, `finding: ${kind}`),
      slice(`${kind}: ${role}`, TREE, TREE - 2 - i, startMs, endMs, { message, ...evidence }),
    ]),
    ...(log ? [label('thread', TREE, TREE - 1, 'log')] : []),
    ...(log?.lines ?? []).map(({ timeMs, text, tie, file }) => ({
      ph: 'i',
      s: 't',
      name: text,
      pid: TREE,
      tid: TREE - 1,
      ts: micros(timeMs),
      args: { ...tie, file },
    })),
    ...processes.flatMap(({ pid, role, argv, startMs, endMs, cpuMs, estimatedMs, threads }) => [
      label('process', pid, pid, role),
      slice(role, pid, pid, startMs, endMs, {
        cpuMs,
        ...(estimatedMs > 0 && { estimatedMs }),
        command: argv && formatCommand(argv),
      }),
      ...threads
        .filter(({ tid }) => tid !== pid)
        .flatMap((thread) => [
          label('thread', pid, thread.tid, thread.name),
          slice(thread.name || 'thread', pid, thread.tid, thread.startMs, thread.endMs, { cpuMs: thread.cpuMs }),
        ]),
    ]),
  ];
  const otherData = { startedAt: summary.startedAt, ...(log && { log: logNotices(log).join(' ') }) };
  return `${printableJson({ displayTimeUnit: 'ms', otherData, traceEvents })}\n`;
}
