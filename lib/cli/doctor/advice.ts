// What each missing source costs, and how to get it.
import { HOW_TO_GET_EVENTS } from '../../analysis/gaps';
import type { Gap, Platform } from '../../model/types';
import { isDisabled } from '../../sampling/addon';

const BLOCKED = 'A sandbox or a security product may be blocking it.';

const ADVICE: Record<string, readonly [cost: string, remedy: string]> = {
  cpuClock: ['CPU time comes in 10 ms steps, and sampling costs more.', 'It needs the /proc of our own PID namespace.'],
  cpuTimers: ['An idle process that wakes is seen up to 250 ms late.', 'It needs cpuClock, and `ulimit -i` above 0.'],
  newestPid: [
    'Finding new processes costs more.',
    'It needs cpuClock, and a /proc/loadavg that lxcfs does not replace.',
  ],
  children: ['The whole machine is scanned to find a tree.', 'It needs a kernel with CONFIG_PROC_CHILDREN.'],
  schedstat: ['Thread times come in 10 ms steps, with no time waiting for a core.', 'It needs CONFIG_SCHED_INFO.'],
  wakeups: ['Wake-ups are unknown.', 'It needs context switch counts in /proc/PID/status.'],
  io: ['I/O is unknown.', 'On Linux it needs CONFIG_TASK_IO_ACCOUNTING.'],
  diskIo: ['Reads and writes of disks are unknown.', BLOCKED],
  threads: ['Threads are not shown.', 'It needs a call that Apple has not documented, and may have changed.'],
  faults: ['Page faults are unknown.', BLOCKED],
  descriptors: ['A leak of descriptors or handles goes unseen.', BLOCKED],
  cgroups: [
    'A quota on CPU time, and kills for lack of memory, go unseen.',
    'It needs cgroups mounted at /sys/fs/cgroup.',
  ],
  load: ['That others keep the machine busy goes unseen.', 'It needs the idle time in /proc/uptime.'],
  pread: ['Files are opened for each read, which costs more.', BLOCKED],
  handleTimes: [
    "A thread that starts to run is found only by a snapshot, and a process's last moments are lost.",
    BLOCKED,
  ],
  handleMemory: ['procscope/pidusage needs snapshots of the whole machine.', BLOCKED],
  threadTimes: ['Threads are read only as often as the whole machine is.', BLOCKED],
  cycles: ['A burst shorter than a clock step goes unseen.', BLOCKED],
  cycleTimes: [
    'A burst shorter than a clock step may count as no time.',
    "It needs cycle counts that match the time of the machine's busiest process.",
  ],
  commandLines: ['Roles are program names alone.', BLOCKED],
  threadNames: ['Threads have no names.', 'It needs Windows 10 1607, Server 2016 or later.'],
  threadStates: ['Thread states, wait reasons and context switches are unknown.', BLOCKED],
  highResolutionTimer: ['Samples are at least 15.6 ms apart.', 'It needs Windows 10 1803, Server 2019 or later.'],
  processEvents: ['Processes that live between two samples are missed.', HOW_TO_GET_EVENTS],
  exitTimes: [
    'The CPU time of a process that lives between two samples is an estimate.',
    'It needs processEvents, and a kernel that sends those times, which most from 5.13 to 6.18 do not. `run --trace` measures them without it.',
  ],
  exitStatus: [
    'How a process ended is unknown if its parent reaps it before the next sample.',
    'It needs Linux 6.15 or later, for the exit status in a pidfd. `run --trace` gets every status without it.',
  ],
  wchan: ['What blocked threads wait in is unknown.', 'It needs a kernel with CONFIG_KALLSYMS.'],
};

const EMULATED: Partial<Record<Platform['kind'], string>> = {
  wsl1: 'Not on WSL 1: `wsl --set-version NAME 2` converts a distribution to WSL 2.',
  gvisor: 'Not under gVisor.',
  wine: 'Not under Wine.',
};

/** `gaps` are those of a capture on this machine, which knows why it got no events. */
export function adviceOn(source: string, { kind }: Platform, gaps: readonly Gap[]): { cost: string; remedy: string } {
  const [cost, usual] = ADVICE[source] ?? ['', ''];
  const refusal =
    source === 'processEvents' ? gaps.find(({ reason }) => /^events-(refused|no-)/.test(reason)) : undefined;
  const remedy = refusal?.message ?? usual;
  if (kind === 'macos' && source === 'processEvents') return { cost, remedy: 'Not on macOS.' };
  return { cost, remedy: isDisabled(source) ? 'PROCSCOPE_DISABLE turns it off.' : (EMULATED[kind] ?? remedy) };
}

export function platformNotes({ kind }: Platform): string[] {
  if (kind === 'gvisor') return ['gVisor charges most system calls as user time, so kernel shares read too low.'];
  if (kind === 'macos')
    return ['On macOS, I/O is that of disks alone, and only root sees the processes of other users.'];
  if (kind === 'wine') return ['These are figures of Wine on another system, and say little about Windows.'];
  return kind === 'wsl1' || kind === 'wsl2' ? ['Windows programs that WSL starts cannot be seen from inside it.'] : [];
}
