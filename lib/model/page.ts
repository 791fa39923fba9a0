// What lib/report/html.ts puts in a page, and its script reads.
import type { Curves, Log, ProcessLife } from './timeline';
import type { Mark, StretchKind } from './types';

export interface Span {
  startMs: number;
  endMs: number;
}

/** What a finding or a row is about, and so what choosing it selects. */
export interface Subject {
  span?: Span;
  role?: string;
  pid?: number;
  tid?: number;
}

export interface PageRow extends Subject {
  cells: string[];
  /** What each cell is sorted by, if not its text. */
  figures: (number | null)[];
}

export interface PageTable {
  title: string;
  lead?: string;
  columns: { title: string; left?: boolean }[];
  rows: PageRow[];
}

export interface PageFinding extends Subject {
  span: Span;
  kind: string;
  warning: boolean;
  message: string;
}

/** What a Summary says, of the whole capture or of a range. */
export interface Figures {
  totals: string;
  findings: PageFinding[];
  /** Where there is no finding. */
  verdict: string | null;
  marks: Mark[];
  stretches: (Span & { kind: StretchKind; label: string })[];
  tables: PageTable[];
  notes: string[];
}

/** The part of a recording that a page was made from. */
export interface HeldRecording {
  fromMs: number;
  toMs: number | null;
  /** Its lines, packed. Null if they are too large. */
  pieces: string[] | null;
}

export interface CapturePage {
  kind: 'capture';
  title: string;
  facts: string;
  durationMs: number;
  window: Omit<HeldRecording, 'pieces'>;
  figures: Figures;
  curves: Curves;
  processes: ProcessLife[];
  omittedProcesses: number;
  log: Log | null;
  /** The script that analyses a range. Null if the page does not hold the recording. */
  worker: string | null;
}

export interface ComparisonPage {
  kind: 'comparison';
  title: string;
  verdicts: string[];
  runs: { name: string; durationMs: number; curves: Curves }[];
  table: PageTable;
  notes: string[];
}
