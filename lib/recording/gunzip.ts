import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { constants, createGunzip } from 'node:zlib';
import { describeSystemError, ProcscopeError } from '../model/errors';

/** No line of JSON starts with it. */
const FIRST_BYTE_OF_GZIP = 0x1f;
/** A recording shrinks some five times. One that is all long and equal command lines shrinks a hundred times, but is not huge. */
const BOUNDS = [
  { freeBytes: 16e6, ratio: 200 },
  { freeBytes: 256e6, ratio: 20 },
];

async function* gunzip(packed: AsyncIterable<Buffer>, refuse: (what: string) => Error): AsyncGenerator<Buffer> {
  // This takes a file that ends early for a shorter one.
  const stream = createGunzip({ finishFlush: constants.Z_SYNC_FLUSH, chunkSize: 1 << 18 });
  let bytes = 0;
  // The loop gets the errors.
  for await (const chunk of pipeline(packed, stream, () => {}) as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    const passed = BOUNDS.find(({ freeBytes, ratio }) => bytes > freeBytes + ratio * stream.bytesWritten);
    if (passed) throw refuse(`it unpacks to over ${passed.ratio} times its size; if you trust it, gunzip it first`);
    yield chunk;
  }
}

/** The contents of a file or a pipe, unpacked if they are compressed, whatever the name. */
export async function* unpack(file: string | URL, refuse: (what: string) => Error): AsyncGenerator<Buffer> {
  const stream = createReadStream(file);
  try {
    const chunks = stream[Symbol.asyncIterator]() as AsyncIterableIterator<Buffer>;
    const first = await chunks.next();
    if (first.done) return;
    const all = (async function* () {
      yield first.value;
      yield* chunks;
    })();
    yield* first.value[0] === FIRST_BYTE_OF_GZIP ? gunzip(all, refuse) : all;
  } catch (cause) {
    const { code, syscall, message } = cause as NodeJS.ErrnoException;
    if (code?.startsWith('Z_')) throw refuse(`it cannot be unpacked: ${message}`);
    if (syscall === undefined) throw cause;
    throw new ProcscopeError('ERR_INPUT_FAILED', `cannot read ${String(file)}: ${describeSystemError(cause)}`, {
      cause,
    });
  } finally {
    stream.destroy();
  }
}
