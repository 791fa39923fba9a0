// Analyses a range of the recording that the page holds, with the code of `report --from --to`.
import { Analysis } from '../analysis/analysis';
import type { Observer } from '../analysis/stream';
import type { Figures } from '../model/page';
import type { ProcessLife } from '../model/timeline';
import type { ProcessNode, ThreadNode } from '../model/tree';
import { LineDecoder } from '../recording/format';
import { fromHeader } from '../recording/header';
import { RecordWindow } from '../recording/window';
import { figuresOf } from '../report/page-figures';
import { unpack } from './unpack';

export type Use = Pick<ProcessLife, 'cpuMs' | 'estimatedMs' | 'peakRssBytes'>;

export interface RangeFigures {
  figures: Figures;
  /** Where on the page its first sample is. */
  originMs: number;
  /** By id, for all that the range has. The role is the one that it had by the end of the range. */
  processes: Map<number, Use & { role: string }>;
  /** By id, for those that ran. */
  threadCpuMs: Map<number, number>;
}

export interface Question {
  key: string;
  fromMs: number;
  toMs: number;
}

/** The result is a sentence where there are no figures. */
export interface Answer {
  key: string;
  result: RangeFigures | string;
}

let pieces: string[] = [];
let latest: Question | undefined;

/** Keeps what each process and thread used. */
class Uses implements Observer {
  readonly processes = new Map<number, Use & { role: string }>();
  readonly threadCpuMs = new Map<number, number>();

  exit({ id, role, counters: { cpuMs, estimatedMs }, peakRssBytes }: ProcessNode): void {
    this.processes.set(id, { role, cpuMs, estimatedMs, peakRssBytes });
  }

  threadExit({ id, counters: { cpuMs } }: ThreadNode): void {
    if (cpuMs > 0) this.threadCpuMs.set(id, cpuMs);
  }
}

/** Gives up once there is a newer question. */
async function analyse(question: Question): Promise<Answer['result'] | undefined> {
  const uses = new Uses();
  let analysis: Analysis | undefined;
  let decoder: LineDecoder | undefined;
  let originMs = 0;
  const window = new RecordWindow(question.fromMs, question.toMs, (record) => {
    if (record.type === 'start') analysis = new Analysis(record, { wants: () => false, put: () => {} }, uses);
    analysis?.apply(record);
  });
  for (let piece = 0; piece < pieces.length && !window.closed; piece++) {
    const lines = (await unpack(pieces[piece] ?? '')).split('\n').slice(0, -1);
    if (latest !== question) return undefined;
    for (const line of lines) {
      const value = JSON.parse(line) as Record<string, unknown>;
      const header = decoder ? undefined : fromHeader(value);
      const record = header?.start ?? decoder?.decode(value);
      if (header) decoder = new LineDecoder(header.layout);
      if (record?.type === 'tick' && !analysis) originMs = record.timeMs;
      if (record) window.apply(record);
    }
  }
  if (!analysis?.tree.timeMs) return 'This range has fewer than two samples; widen it.';
  for (const process of analysis.tree.processes.values()) uses.exit(process);
  for (const thread of analysis.tree.threads.values()) uses.threadExit(thread);
  const figures = figuresOf(analysis.summary(), originMs);
  for (const use of uses.processes.values()) use.role = analysis.finalName(use.role);
  return { figures, originMs, ...uses };
}

onmessage = async ({ data }: MessageEvent<string | Question>) => {
  if (typeof data === 'string') return void (pieces = data.split(' '));
  const result = await analyse((latest = data)).catch((error) => `This range could not be analysed: ${error}`);
  if (result) postMessage({ key: data.key, result } satisfies Answer);
};
