import { RecordStream } from '../analysis/stream';
import { CurveBuilder } from '../analysis/timeline/curves';
import { Lifetimes } from '../analysis/timeline/lifetimes';
import type { CaptureRecord } from '../model/records';
import type { Timeline } from '../model/timeline';
import { readWindow } from './reader';
import { type Amend, analyse, checkWindow, type WindowOptions } from './replay';

/** Reads the file twice, as a process's CPU time is drawn under the role that it ends up with. */
export async function readTimeline(
  file: string | URL,
  { top, ...window }: WindowOptions & { top?: number },
  amend?: Amend,
  onRecord?: (record: CaptureRecord) => void,
): Promise<Timeline> {
  const { from = 0, to = Infinity } = checkWindow(window);
  const lifetimes = new Lifetimes();
  const analysis = await analyse(file, { from, to, top, amend }, lifetimes);
  const summary = analysis.summary();
  const ofRole = (role: string): string => analysis.finalName(role);
  const processes = lifetimes.list(summary.durationMs, ofRole);

  const roles = new Map(processes.map(({ id, role }) => [id, role]));
  const stream = new RecordStream(analysis.start);
  const curves = new CurveBuilder(stream.tree, summary, {
    ofRole,
    ofProcess: ({ id, role }) => roles.get(id) ?? ofRole(role),
  });
  stream.observe(curves);
  let grown = false;
  await readWindow(file, from, to, (record) => {
    // The file may have grown since the first reading.
    grown ||= record.type === 'tick' && record.timeMs > summary.durationMs;
    if (grown) return;
    const amended = amend?.(record) ?? record;
    stream.apply(amended);
    onRecord?.(record.type === 'start' ? analysis.start : amended);
  });
  return { summary, curves: curves.finish(), processes, omittedProcesses: lifetimes.omitted };
}
