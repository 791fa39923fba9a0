// The files that go into a report beside the recording.
import fs from 'node:fs';
import path from 'node:path';
import { describeSystemError, ProcscopeError } from '../model/errors';
import type { Log, Timeline } from '../model/timeline';
import type { PageAssets } from '../report/html';
import { LogAligner } from '../report/log';

const LONGEST_LINE = 64 * 1024;

export function readPageAssets(): PageAssets {
  const read = (file: string): string => fs.readFileSync(path.join(__dirname, '..', 'page', file), 'utf8');
  return { script: read('main.js'), worker: read('worker.js'), style: read('style.css') };
}

export async function readLog(file: string | URL, timeline: Timeline): Promise<Log> {
  const aligner = new LogAligner(timeline);
  let partial = '';
  try {
    for await (const text of fs.createReadStream(file, 'utf8')) {
      const lines = (partial + (text as string)).split(/[\r\n]/);
      partial = (lines.pop() ?? '').slice(0, LONGEST_LINE);
      for (const line of lines) aligner.add(line);
    }
  } catch (cause) {
    throw new ProcscopeError('ERR_INPUT_FAILED', `cannot read ${String(file)}: ${describeSystemError(cause)}`, {
      cause,
    });
  }
  aligner.add(partial);
  return aligner.finish();
}
