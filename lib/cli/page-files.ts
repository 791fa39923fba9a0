// The files that go into a report beside the recording.
import fs from 'node:fs';
import path from 'node:path';
import { describeSystemError } from '../model/errors';
import type { Log, Timeline } from '../model/timeline';
import type { PageAssets } from '../report/html';
import { LogAligner } from '../report/log';
import { UsageError } from './output';

const LONGEST_LINE = 64 * 1024;

export function readPageAssets(): PageAssets {
  const read = (file: string): string => fs.readFileSync(path.join(__dirname, '..', 'page', file), 'utf8');
  return { script: read('main.js'), style: read('style.css') };
}

export async function readLog(file: string, timeline: Timeline): Promise<Log> {
  const aligner = new LogAligner(timeline);
  let partial = '';
  try {
    for await (const text of fs.createReadStream(file, 'utf8')) {
      const lines = (partial + (text as string)).split(/[\r\n]/);
      partial = (lines.pop() ?? '').slice(0, LONGEST_LINE);
      for (const line of lines) aligner.add(line);
    }
  } catch (error) {
    throw new UsageError(`cannot read ${file}: ${describeSystemError(error)}`);
  }
  aligner.add(partial);
  return aligner.finish();
}
