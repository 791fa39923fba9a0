// Lines of JSON and of logfmt.
import { readValue, type Stamp } from './spellings';

export type Field = [key: string, value: string];

const TIME_KEY =
  /^(?:[@_]?(?:t|ts|time|timestamp)|asctime|\$?date|datetime|time_?(?:millis|created|generated|local)|__realtime_timestamp)$/i;
/** Where loguru, log4j and MongoDB keep theirs. */
const NEST_KEY = /^(?:record|instant|t|time|timestamp)$/i;
const LEVEL_KEY = /^(?:@?l|@?level|levelname|log\.level|lvl|severity|LevelDisplayName)$/i;
const MODULE_KEY = /^(?:@module|logger|logger_?name)$/i;
const MESSAGE_KEY = /^(?:@?m|@mt|@?message|msg|event|log|text)$/i;
/** Those of pino and bunyan. */
const LEVELS = new Map(['trace', 'debug', 'info', 'warn', 'error', 'fatal'].map((name, i) => [`${i + 1}0`, name]));

const JSON_TOKEN = /"[^"\\]*(?:\\[^]?[^"\\]*)*"?|[{}[\],:]/g;
const PAIR = /([^\s=]+)=(?:"([^"\\]*(?:\\.[^"\\]*)*)"|'([^'\\]*(?:\\.[^'\\]*)*)'|(?!["'])(\S*))\s*/y;

function unquote(value: string): string {
  if (!value.startsWith('"')) return value;
  try {
    return value.includes('\\') ? (JSON.parse(value) as string) : value.slice(1, -1);
  } catch {
    return value;
  }
}

/** Not JSON.parse, which refuses a torn line, and lets a caller's own `time` replace the logger's. */
export function jsonFields(text: string): Field[] {
  const fields: Field[] = [];
  let [depth, start] = [0, 0];
  let key: string | undefined;
  JSON_TOKEN.lastIndex = 0;
  for (let match; (match = JSON_TOKEN.exec(text));) {
    const { 0: token, index } = match;
    if (depth === 1 && (token === ':' || token === ',' || token === '}')) {
      const piece = unquote(text.slice(start, index).trim());
      if (token === ':' && key !== undefined) continue;
      if (key !== undefined) fields.push([key, piece]);
      key = token === ':' ? piece : undefined;
      start = index + 1;
    }
    if ((token === '{' || token === '[') && depth++ === 0) start = index + 1;
    if ((token === '}' || token === ']') && --depth === 0) break;
  }
  return fields;
}

export function logfmtFields(text: string): Field[] {
  const fields: Field[] = [];
  PAIR.lastIndex = 0;
  for (let match; (match = PAIR.exec(text));) fields.push([match[1] ?? '', match[2] ?? match[3] ?? match[4] ?? '']);
  return fields;
}

function nestedTime(value: string, depth: number): Stamp | null {
  if (!value.startsWith('{') || depth === 2) return null;
  const fields = jsonFields(value);
  const part = (name: RegExp): string | undefined => fields.find(([key]) => name.test(key))?.[1];
  const seconds = part(/^(?:epochSecond|seconds)$/);
  if (seconds) return readValue(`${seconds}.${(part(/^(?:nanoOfSecond|nanos)$/) ?? '').padStart(9, '0')}`);
  return namedTimes(fields, depth + 1)[0]?.stamp ?? null;
}

export interface FieldTime {
  field: Field;
  stamp: Stamp;
}

/** The times under the names that loggers use. */
export function namedTimes(fields: Field[], depth = 0): FieldTime[] {
  const times = [];
  for (const field of fields) {
    const [key, value] = field;
    const stamp = (TIME_KEY.test(key) && readValue(value)) || (NEST_KEY.test(key) && nestedTime(value, depth));
    if (stamp) times.push({ field, stamp });
  }
  // A `date` beside a `time` that is only a clock completes it.
  const clock = times.find(({ stamp }) => stamp.date.length === 0);
  const date = clock && fields.find(([key]) => /^date$/i.test(key));
  if (clock && date) clock.stamp = readValue(`${date[1]} ${clock.field[1]}`) ?? clock.stamp;
  return times;
}

export function otherTimes(fields: Field[]): FieldTime[] {
  return fields.flatMap((field) => {
    const stamp = MESSAGE_KEY.test(field[0]) ? null : readValue(field[1]);
    return stamp && stamp.date.length > 0 ? { field, stamp } : [];
  });
}

/** Whether a logger wrote these, rather than their being data that a program printed. */
export function isEntry(fields: Field[]): boolean {
  return fields.some(([key]) => LEVEL_KEY.test(key) || /^(?:msg|@message)$/.test(key));
}

/** As hclog's text form has them, so that the message is not cut off behind the other fields. */
export function showFields(fields: Field[]): string {
  const named = [LEVEL_KEY, MODULE_KEY, MESSAGE_KEY].map((name) => fields.find(([key]) => name.test(key)));
  const [level, module, message] = named.map((field) => field?.[1].trim());
  const pairs = fields
    .filter((field) => !named.includes(field))
    .map(([key, value]) => `${key}=${/^(?![{[])\S*\s/.test(value) ? JSON.stringify(value) : value}`);
  return [level && `[${(LEVELS.get(level) ?? level).toUpperCase()}]`, module && `${module}:`, message, ...pairs]
    .filter(Boolean)
    .join(' ');
}
