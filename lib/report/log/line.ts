// Finds the times in a line that could be its own, and not part of its message.
import { type Field, isEntry, jsonFields, logfmtFields, namedTimes, otherTimes, showFields } from './fields';
import { findClock, findMinute, findNumber, type Stamp } from './spellings';

export interface Candidate {
  stamp: Stamp;
  /** The spelling or the field, which the lines of one logger share. */
  layout: string;
  /**
   * `sure` needs no other line to vouch for it: a date and a clock that begin the line, or a logger's field. `likely` is
   * in such a place, but could be data. `inside` is anywhere else.
   */
  standing: 'sure' | 'likely' | 'inside';
  /** The line without it. */
  rest: () => string;
}

const LEVEL = 'trace|debug?|info|notice|warn(?:ing)?|erro?r?|fatal?|severe|critical|panic|[DIWEF](?=\\d{4}|, )';
/** What loggers, Docker Compose and kubectl put before a time. */
const LABEL = new RegExp(String.raw`\[[^[\]]*\]|<\d+>\d?|[\w.-]+ +\||(?:${LEVEL})(?![a-z])[\s:,|-]*|[\s[(|]`, 'giy');
const SOURCE = /^(?:[\w.-]{1,80} {1,80}\| |\[[\w./-]{1,160}\] )?(?=\{|[\w.@-]{1,80}=)/;
/** A line of indented JSON, of XML or of a Terraform plan, or a header of HTTP. */
const DATA_LINE = /^(?:"[^"]*" ?:|<[a-z]|[+~-]? ?\w+ +=|(?:date|expires|last-modified): )/i;
const SYSLOG_TAG = /^ \S{1,255} [^\s:]{1,80}: +/;

function without(line: string, { start, end }: Stamp): string {
  const bracketed = line[start - 1] === '[' && line[end] === ']' ? 1 : 0;
  const [before, after] = [line.slice(0, start - bracketed).trimEnd(), line.slice(end + bracketed).trimStart()];
  return before ? `${before} ${after}`.trimEnd() : after;
}

function inText(line: string, stamp: Stamp | null): Candidate[] {
  if (!stamp) return [];
  const before = line.slice(0, stamp.start);
  const leads = before === '' || before.replace(LABEL, '') === '';
  const dated = stamp.date.length > 0;
  if (!leads && (!dated || DATA_LINE.test(line) || /=["']?$|": ?"/.test(before))) return [];
  const coarse = stamp.precision === 'minute';
  const sure = dated && !coarse && stamp.spelling !== 'epoch' && stamp.spelling !== 'compact';
  const standing = !leads ? 'inside' : sure ? 'sure' : 'likely';
  return [{ stamp, layout: coarse ? 'minute' : stamp.spelling, standing, rest: () => without(line, stamp) }];
}

function inFields(fields: Field[], show: (others: Field[]) => string): Candidate[] {
  const named = namedTimes(fields);
  const standing = named.length === 0 ? 'inside' : isEntry(fields) ? 'sure' : 'likely';
  return (named.length > 0 ? named : otherTimes(fields)).map(({ field, stamp }) => ({
    stamp,
    layout: `"${field[0]}"`,
    standing: standing === 'sure' && stamp.date.length === 0 ? 'likely' : standing,
    rest: () => show(fields.filter((each) => each !== field)),
  }));
}

function inJson(before: string, json: string): Candidate[] {
  return inFields(jsonFields(json), (others) => before + (/\},?$/.test(json) ? showFields(others) : json));
}

export function findCandidates(line: string): Candidate[] {
  const source = SOURCE.exec(line)?.[0];
  if (source !== undefined) {
    const body = line.slice(source.length);
    if (body.startsWith('{')) return inJson(source, body);
    const found = inFields(logfmtFields(body), () => line);
    if (found.length > 0) return found;
  }
  const number = findNumber(line);
  if (number) return inText(line, number);
  const found = inText(line, findClock(line));
  if (found[0] && found[0].standing !== 'inside') return found;
  // Winston's simple format ends with the time.
  const json = /^[a-z]{4,7}: /.test(line) && line.endsWith('}') ? line.indexOf(' {"') + 1 : 0;
  const trailing = json > 0 ? inJson(line.slice(0, json), line.slice(json)) : [];
  return [...trailing, ...found, ...inText(line, findMinute(line))];
}

/** Syslog and the journal put a time, a host and a tag before a program's own line, which may have a finer time. */
export function findRelayed(line: string, { end }: Stamp): Candidate[] {
  const tag = SYSLOG_TAG.exec(line.slice(end))?.[0];
  if (!tag) return [];
  return findCandidates(line.slice(end + tag.length))
    .filter(({ standing, stamp }) => standing !== 'inside' && stamp.date.length > 0 && !stamp.unordered)
    .map((candidate) => ({ ...candidate, rest: () => `${tag.trim()} ${candidate.rest()}` }));
}
