// Made-up captures, as streams of records.
const { writeFileSync } = require('node:fs');
const { LineEncoder } = require('../../dist/recording/format');
const { Analysis } = require('../../dist/analysis/analysis');
const { RowReader } = require('../../dist/model/columns');
const { processCounters, threadCounters } = require('../../dist/model/counters');
const { DEFAULT_THRESHOLDS } = require('../../dist/model/kinds');

const START = {
  type: 'start',
  startedAt: '2026-01-05T10:00:00.000+01:00',
  platform: { kind: 'linux', name: 'Linux 6.8.0', release: '6.8.0', windowsBuild: null, arch: 'x64', cpus: 4 },
  sources: ['stat'],
  clockStepMs: 4,
  lightIntervalMs: 20,
  lightShare: 0.05,
  intervalMs: 10,
  hostPid: 1,
  command: null,
  syscalls: false,
  thresholds: DEFAULT_THRESHOLDS,
  limits: {},
  listed: 20,
};
const unread = (table) => table(new RowReader());

class Story {
  records = [];
  events = { sample: [], spawn: [], exec: [], exit: [], finding: [], warning: [] };
  timeMs = 0;
  #total = { cpuMs: 0, userMs: 0, kernelMs: 0 };
  #unattributedMs = 0;
  #counters = new Map();

  constructor(start = {}) {
    this.analysis = new Analysis(
      { ...START, ...start },
      { wants: () => true, put: (name, event) => this.events[name].push(event) },
    );
    this.add({ ...START, ...start });
  }

  add(record) {
    this.records.push(record);
    this.analysis.apply(record);
    return this;
  }

  /** The process gets one thread, and both have `id` for every kind of id. */
  spawn(id, role, fields = {}) {
    const { timeMs } = this;
    this.#counters.set(id, { ...unread(processCounters), state: 'running', threadCount: 1 });
    this.add({
      type: 'spawn',
      id,
      timeMs,
      pid: id,
      ppid: 1,
      parentId: null,
      born: true,
      name: role,
      argv: [role],
      role,
      ...fields,
    });
    return this.add({ type: 'threadInfo', id, processId: id, tid: id, name: role, waitingIn: null });
  }

  exec(id, role) {
    return this.add({ type: 'exec', id, timeMs: this.timeMs, name: role, argv: [role], role });
  }

  /** `estimatedMs` marks that much of its time so far. */
  exit(id, { estimatedMs, ...fields } = {}) {
    if (estimatedMs)
      this.add({ type: 'process', id, sinceMs: null, counters: { ...this.#counters.get(id), estimatedMs } });
    return this.add({ type: 'exit', id, timeMs: this.timeMs, exitCode: 0, exitSignal: null, ...fields });
  }

  /** Changes some of its resources. */
  resources(id, figures) {
    const { resources } = this.analysis.tree.process(id);
    return this.add({ ...resources, type: 'resources', id, ...figures });
  }

  cgroup(id, figures) {
    const none = { quotaCores: null, periods: null, throttledPeriods: null, memoryLimitBytes: null, taskLimit: null };
    return this.add({ type: 'cgroup', id, ...none, oomKills: 0, path: '/job', ...figures });
  }

  waits(id, waitingIn) {
    return this.add({ type: 'threadInfo', id, processId: id, tid: id, name: '', waitingIn });
  }

  peak(id, rssBytes) {
    return this.add({ type: 'peak', id, rssBytes });
  }

  /** Adds unattributed time, which the brief children of `id` used unless that is null. */
  brief(id, { userMs = 0, kernelMs = 0 }) {
    const used = { cpuMs: userMs + kernelMs, userMs, kernelMs };
    for (const time in used) this.#total[time] += used[time];
    this.#unattributedMs += used.cpuMs;
    return id === null ? this : this.add({ type: 'briefChildren', id, sinceMs: this.timeMs, ...used });
  }

  /** Adds to its CPU time, of which `unsplitMs` is neither user nor kernel time, and sets its other counters. */
  use(id, { userMs = 0, kernelMs = 0, unsplitMs = 0, sinceMs = this.timeMs, thread: more, ...others }) {
    const counters = { ...this.#counters.get(id), ...others };
    for (const each of [counters, this.#total]) {
      each.cpuMs += userMs + kernelMs + unsplitMs;
      each.userMs += userMs;
      each.kernelMs += kernelMs;
    }
    this.#counters.set(id, counters);
    this.add({ type: 'process', id, sinceMs, counters });
    const thread = {
      state: counters.state,
      cpuMs: counters.cpuMs,
      userMs: counters.userMs,
      kernelMs: counters.kernelMs,
    };
    return this.add({
      type: 'thread',
      id,
      sinceMs,
      counters: { ...unread(threadCounters), ...thread, ...more },
    });
  }

  tick(afterMs = 10, partial = 0) {
    const rest = {
      unattributedMs: this.#unattributedMs,
      unattributedSinceMs: null,
      dropped: 0,
      late: 0,
      throttled: 0,
      ownCpuMs: 0,
      partial,
    };
    return this.add({ type: 'tick', timeMs: (this.timeMs += afterMs), ...this.#total, ...rest });
  }

  /** Lets time pass in samples of 100 ms, before each of which `step` is called with its number. */
  during(ms, step) {
    for (let sample = 0; sample < ms / 100; sample++) {
      step(sample);
      this.tick(100);
    }
    return this;
  }

  /** Writes its records as a recording. */
  save(file) {
    const encoder = new LineEncoder();
    const ending = { type: 'end', exitCode: null, exitSignal: null };
    const records = this.records.at(-1).type === 'end' ? this.records : [...this.records, ending];
    writeFileSync(file, records.map((record) => `${encoder.encode(record)}\n`).join(''));
    return file;
  }

  /** What `top` makes a frame from. */
  reading() {
    return { sample: this.events.sample.at(-1), tree: this.analysis.tree.snapshot(), summary: this.summary() };
  }

  summary() {
    return this.analysis.summary();
  }
}

module.exports = { Story };
