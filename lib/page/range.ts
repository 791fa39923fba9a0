// The figures for the selected range: the page's own for the whole capture, and the worker's for a part.
import { useEffect, useState } from 'preact/hooks';
import type { CapturePage, Figures } from '../model/page';
import type { Selection } from './selection';
import { block } from './unpack';
import type { Answer, Question, RangeFigures } from './worker';

export type Range =
  | { state: 'whole'; figures: Figures }
  /** The page does not hold the recording, so the figures are those of the whole capture. */
  | { state: 'unheld'; figures: Figures }
  /** The figures are the last that were known, and only keep the layout still. */
  | { state: 'pending'; figures: Figures }
  | { state: 'failed'; figures: Figures; reason: string }
  | ({ state: 'ready' } & RangeFigures);

function startWorker(script: string): Worker {
  const worker = new Worker(URL.createObjectURL(new Blob([script], { type: 'text/javascript' })));
  worker.postMessage(block('recording'));
  return worker;
}

export function useRange(page: CapturePage, { fromMs, toMs }: Selection): Range {
  const [worker] = useState(() => (page.worker === null ? null : startWorker(page.worker)));
  const [answer, setAnswer] = useState<Answer>();
  const [broken, setBroken] = useState(false);
  const toEnd = toMs >= page.durationMs;
  const whole = fromMs === 0 && toEnd;
  const key = `${fromMs} ${toMs}`;

  // Not in an effect, which would come after a refusal to start the worker.
  if (worker) {
    worker.onmessage = ({ data }: MessageEvent<Answer>) => setAnswer(data);
    worker.onerror = () => setBroken(true);
  }
  useEffect(() => {
    if (!whole) worker?.postMessage({ key, fromMs, toMs: toEnd ? Infinity : toMs } satisfies Question);
  }, [key]);

  const result = answer?.result;
  const { figures } = typeof result === 'object' ? result : page;
  if (whole) return { state: 'whole', figures: page.figures };
  if (!worker) return { state: 'unheld', figures };
  if (broken) return { state: 'failed', figures, reason: 'The browser did not let the page analyse this range.' };
  if (answer?.key !== key || result === undefined) return { state: 'pending', figures };
  return typeof result === 'string' ? { state: 'failed', figures, reason: result } : { state: 'ready', ...result };
}
