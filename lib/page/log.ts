import { formatCount, formatLogLine } from '../model/format';
import type { Log } from '../model/timeline';
import { element } from './dom';
import type { Tracks } from './lifetimes';
import type { TimeAxis } from './time-axis';

const MOST_SHOWN = 300;

/** Where the lines fall, and the text of those in view. */
export function drawLog(parent: HTMLElement, { lines, notice }: Log, axis: TimeAxis, tracks: Tracks): void {
  if (notice) parent.append(element('p', 'hint', notice));
  if (lines.length === 0) return;
  const text = element('pre', 'log');
  text.tabIndex = 0;
  const spans = lines.map(({ timeMs }) => ({ startMs: timeMs, endMs: timeMs }));
  parent.append(tracks.row('lines', formatCount(lines.length), 0, spans), text);
  axis.follow(() => {
    // Lines just outside the capture belong to its ends.
    const inView = lines.filter(
      ({ timeMs }) => Math.max(0, timeMs) >= axis.fromMs && timeMs <= axis.toMs + (axis.showsEnd() ? Infinity : 0),
    );
    const more =
      inView.length > MOST_SHOWN ? [`… and ${formatCount(inView.length - MOST_SHOWN)} more; zoom in to read them`] : [];
    text.textContent = [...inView.slice(0, MOST_SHOWN).map(formatLogLine), ...more].join('\n') || 'No line in view.';
  });
}
