// On Windows, the fonts of the classic console lack most of our glyphs, and PowerShell decodes a pipe by a code page.
import { WINDOWS } from '../../sampling/system/platform';

// One for one, so that columns stay in line.
const GLYPHS = '·×…↑→↓▁▂▃▄▅▆▇█░▒';
const IN_ASCII = '.x>^>v_.:-=+*#.=';
const ANY_GLYPH = new RegExp(`[${GLYPHS}]`, 'g');

/** Text for people. Windows Terminal and editors' terminals announce themselves, and can draw it all. */
export function drawable(text: string, isTerminal: boolean): string {
  if (!WINDOWS || (isTerminal && (process.env.WT_SESSION || process.env.TERM_PROGRAM))) return text;
  return text.replaceAll(' · ', ' | ').replace(ANY_GLYPH, (glyph) => IN_ASCII.charAt(GLYPHS.indexOf(glyph)));
}

/** The same JSON, which no code page can change. */
export function pipeable(json: string): string {
  if (!WINDOWS) return json;
  return json.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
