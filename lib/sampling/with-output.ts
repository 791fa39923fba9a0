import type * as Writer from '../recording/writer';
import type { WatchOptions } from './options';

/** Opens the recording first, so that a bad path fails before anything has started. */
export function withOutput<T>({ output }: WatchOptions, start: (writer: Writer.RecordingWriter | undefined) => T): T {
  if (output === undefined) return start(undefined);
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- most captures have no recording
  const writer = new (require('../recording/writer') as typeof Writer).RecordingWriter(output);
  try {
    return start(writer);
  } catch (error) {
    writer.close();
    throw error;
  }
}
