// Reads the logs that go into a report.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { TextDecoder } from 'node:util';
import { describeSystemError, ProcscopeError } from '../model/errors';
import type { Log } from '../model/timeline';
import { type Capture, LogAligner } from '../report/log/aligner';
import { type AlignedFile, mergeLogs } from '../report/log/merge';

const LONGEST_LINE = 64 * 1024;
const BYTE_ORDER_MARKS: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

interface LogOptions {
  from?: number;
  to?: number;
  /** Whether a file that cannot be read is only a notice, as the report must not be lost with it. */
  optional?: boolean;
}

async function* readText(file: string | URL): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  try {
    const handle = await fs.promises.open(file);
    for await (const bytes of handle.createReadStream() as AsyncIterable<Buffer>) {
      if (!decoder && fs.fstatSync(handle.fd).isCharacterDevice())
        throw new Error('it is a device, which may never end');
      decoder ??= new TextDecoder(BYTE_ORDER_MARKS[bytes.toString('hex', 0, 2)]);
      yield decoder.decode(bytes, { stream: true });
    }
  } catch (cause) {
    throw new ProcscopeError('ERR_INPUT_FAILED', `cannot read ${String(file)}: ${describeSystemError(cause)}`, {
      cause,
    });
  }
}

async function align(file: string | URL, aligner: LogAligner): Promise<Omit<AlignedFile, 'name'>> {
  let partial = '';
  for await (const text of readText(file)) {
    const lines = (partial + text).split(/[\r\n]/);
    partial = (lines.pop() ?? '').slice(0, LONGEST_LINE);
    for (const line of lines) aligner.add(line);
  }
  aligner.add(partial);
  return aligner.finish();
}

/** Reports are shared, so a name has its folder only where that tells two logs apart. */
function nameAmong(files: (string | URL)[], file: string | URL): string {
  const toPath = (each: string | URL): string =>
    each instanceof URL && each.protocol === 'file:' ? fileURLToPath(each) : String(each);
  const name = path.basename(toPath(file));
  return files.some((other) => other !== file && path.basename(toPath(other)) === name) ? toPath(file) : name;
}

export async function readLog(paths: (string | URL)[], timeline: Capture, options: LogOptions = {}): Promise<Log> {
  const files = [...new Set(paths)];
  const logs: AlignedFile[] = [];
  for (const file of files) {
    const aligner = new LogAligner(timeline, { ...options, share: 1 / files.length });
    const aligned = await align(file, aligner).catch((error: unknown) => {
      if (!options.optional || !(error instanceof ProcscopeError)) throw error;
      return { lines: [], notice: `Placed no line, as the log cannot be read: ${describeSystemError(error.cause)}.` };
    });
    logs.push({ name: nameAmong(files, file), ...aligned });
  }
  return mergeLogs(logs);
}
