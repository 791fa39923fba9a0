// What the records that are written as JSON objects must look like. A recording may come from anyone.
import { DEFAULT_THRESHOLDS, LIMIT_NAMES } from '../model/kinds';
import { type CaptureRecord, LEAST_LISTED, MOST_LISTED, type StartRecord } from '../model/records';
import { MOST_CGROUPS } from '../model/resources';

type Check = (value: unknown) => boolean;
type Shape = Record<string, Check>;

const number: Check = (value) => Number.isFinite(value) && (value as number) >= 0;
const positive: Check = (value) => number(value) && value !== 0;
const string: Check = (value) => typeof value === 'string';
const boolean: Check = (value) => typeof value === 'boolean';
const orNull =
  (check: Check): Check =>
  (value) =>
    value === null || check(value);
const listOf =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check);
const object =
  (shape: Shape): Check =>
  (value) =>
    typeof value === 'object' && value !== null && !wrongField(shape, value);

function wrongField(shape: Shape, value: object): string | undefined {
  return Object.keys(shape).find((name) => !shape[name]?.((value as Record<string, unknown>)[name]));
}

const program = { name: string, argv: orNull(listOf(string)), role: string };
const status = { exitCode: orNull(number), exitSignal: orNull(string) };

const CALL = { name: string, atOnce: orNull(boolean), error: orNull(string), count: positive };
const PLATFORM = {
  kind: string,
  name: string,
  release: string,
  windowsBuild: orNull(number),
  arch: string,
  cpus: number,
};
const THRESHOLDS = Object.fromEntries(Object.keys(DEFAULT_THRESHOLDS).map((name) => [name, number]));
const LIMITS: Shape = Object.fromEntries(
  LIMIT_NAMES.map((name) => [name, (value) => value === undefined || number(value)]),
);
const START: Shape = {
  startedAt: (value) =>
    typeof value === 'string' && /^[\d-]+T[\d:.]+[+-]\d\d:\d\d$/.test(value) && !Number.isNaN(Date.parse(value)),
  platform: object(PLATFORM),
  sources: listOf(string),
  clockStepMs: number,
  lightIntervalMs: number,
  lightShare: number,
  intervalMs: number,
  hostPid: number,
  command: orNull(listOf(string)),
  wholeMachine: (value) => value === undefined || boolean(value),
  syscalls: boolean,
  thresholds: object(THRESHOLDS),
  limits: object(LIMITS),
  listed: (value) => Number.isInteger(value) && positive(value) && (value as number) <= MOST_LISTED,
  fromMs: (value) => value === undefined || number(value),
};

const SHAPES: Record<Exclude<CaptureRecord['type'], 'start' | 'tick' | 'process' | 'thread'>, Shape> = {
  missing: { pid: number, code: string, message: string },
  spawn: { id: number, timeMs: number, pid: number, ppid: number, parentId: orNull(number), born: boolean, ...program },
  exec: { id: number, timeMs: number, ...program },
  orphan: { id: number, ppid: number, parentId: orNull(number) },
  peak: { id: orNull(number), rssBytes: number },
  briefChildren: { id: number, sinceMs: orNull(number), cpuMs: number, userMs: number, kernelMs: number },
  resources: {
    id: number,
    descriptors: orNull(number),
    descriptorLimit: orNull(number),
    sockets: orNull(number),
    directories: orNull(number),
    sharedBytes: orNull(number),
    cgroupId: orNull(number),
    zombies: number,
    forked: boolean,
    affinity: (value) => value === undefined || orNull(positive)(value),
  },
  cgroup: {
    id: (value) => number(value) && Number.isInteger(value) && (value as number) < MOST_CGROUPS,
    quotaCores: orNull(number),
    periods: orNull(number),
    throttledPeriods: orNull(number),
    memoryLimitBytes: orNull(number),
    oomKills: orNull(number),
    taskLimit: orNull(number),
    path: string,
  },
  load: { timeMs: number, idleMs: number },
  exit: { id: number, timeMs: number, ...status },
  threadInfo: { id: number, processId: number, tid: number, name: string, waitingIn: orNull(string) },
  threadExit: { id: number },
  syscalls: { id: number, calls: listOf(object(CALL)) },
  task: {
    id: number,
    timeMs: number,
    name: string,
    pid: number,
    processIds: listOf(number),
    cpuMs: number,
    userMs: number,
    kernelMs: number,
    estimatedMs: number,
    processes: number,
    peakProcesses: number,
    peakRssBytes: orNull(number),
  },
  taskEnd: { id: number, timeMs: number, ...status },
  mark: { name: string, timeMs: number },
  gap: { reason: string, detail: (value) => value === undefined || string(value) },
  end: status,
};

function check(shape: Shape, value: object): void {
  const field = wrongField(shape, value);
  if (field) throw new RangeError(`its ${field} is missing or wrong`);
}

function knownFields(shape: Shape, value: unknown): object {
  return Object.fromEntries(Object.entries(value as object).filter(([name]) => Object.hasOwn(shape, name)));
}

/** Throws if it is wrong. Parts of it go into the Summary whole, so fields that we do not know are left out. */
export function toStartRecord(header: Record<string, unknown>): StartRecord {
  const { platform, thresholds = {}, limits = {} } = header;
  const start = {
    listed: LEAST_LISTED,
    ...header,
    limits,
    thresholds: object({})(thresholds) &&
      !Array.isArray(thresholds) && { ...DEFAULT_THRESHOLDS, ...(thresholds as object) },
  };
  check(START, start);
  return {
    type: 'start',
    ...knownFields(START, start),
    platform: knownFields(PLATFORM, platform),
    thresholds: knownFields(THRESHOLDS, start.thresholds),
    limits: knownFields(LIMITS, limits),
  } as StartRecord;
}

/** Records are held in memory, where a field such as `[{},{},…]` takes twenty times the room of its text. */
function dropUnknown(shape: Shape, value: object, kept?: string): void {
  for (const name in value) if (name !== kept && !Object.hasOwn(shape, name)) Reflect.deleteProperty(value, name);
}

/** Undefined for a kind that we do not know. Throws if it is no record. */
export function toRecord(value: unknown): CaptureRecord | undefined {
  const { type } = (value ?? {}) as { type?: unknown };
  if (typeof type !== 'string') throw new RangeError('it is of no known kind');
  if (type === 'start') throw new RangeError('a recording has one header, at its start');
  if (!Object.hasOwn(SHAPES, type)) return undefined;
  const record = value as CaptureRecord;
  const shape = SHAPES[type as keyof typeof SHAPES];
  check(shape, record);
  dropUnknown(shape, record, 'type');
  if (record.type === 'syscalls') for (const call of record.calls) dropUnknown(CALL, call);
  return record;
}
