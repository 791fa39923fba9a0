import type { ProcessNode } from '../model/tree';
import type { Gap, GapReason } from '../model/types';
import { isVirtualMachine } from './blind-spots';
import type { Observer } from './stream';

const MOST_GAPS = 50;

export const HOW_TO_GET_EVENTS =
  'On Linux they take root or `sudo sysctl kernel.perf_event_paranoid=2`; in Docker, that setting on the host and `--cap-add PERFMON`.';

const MESSAGES: Record<GapReason, string> = {
  backlog: 'JavaScript was blocked for so long that some short-lived processes were counted only as unattributed CPU.',
  'events-lost':
    'Processes started faster than their events could be read, so some are missing from the counts. A shorter interval helps.',
  'events-refused': `Process events were refused, so brief processes are missing. ${HOW_TO_GET_EVENTS}`,
  'events-unavailable':
    'macOS has no process events for us, so a process is missing if it, or its parent, ended before a sample saw it. The CPU time of those that were waited for is counted, but for what no sample saw before an exec.',
  'other-users':
    "macOS keeps the figures of other users' processes, such as sudo, from us, so they are missing. Run as root.",
  'events-no-room':
    'Process events for this many threads do not fit our share of descriptors. `run` needs far fewer, and so does root outside a container.',
  'events-no-memory':
    "Process events are allowed, but there is no locked memory left for them, so brief processes are missing. Raise `ulimit -l` (in Docker, `--ulimit memlock`) or kernel.perf_event_mlock_kb, which all of a user's captures share.",
  'events-by-name':
    'Process events for a name, a service or the whole machine take root, outside a container. To see brief processes without that, give pids or use `run`.',
  'late-roots':
    'Brief children were seen. A process that gets this name, or joins this service, from outside the tree is found by polling, and so not if it is brief.',
  hidden: "/proc hides other users' processes (hidepid), so they are missing. Run as root.",
  'head-start':
    'The child had started other processes before it was watched, so some may be missing from the counts. `launch` misses none, nor does `track` on a sampler of the host.',
  'last-moments':
    "The final CPU time of one of the host's children could not be told, as when it is reaped together with one that is not watched. What it used after its last reading is missing. `launch` measures that.",
  'recording-shortened': 'This is less than `keepMs` asked for, as no more fitted in the 64 MB that are kept.',
  'set-id':
    'A set-id program such as sudo hid itself from process events, so its brief children are missing. Start procscope as the user that it changes to, and leave it out.',
  unwaited:
    'A process ignores SIGCHLD, so the kernel keeps no true account of its children. What they used after their last reading is missing, and the CPU time is a lower bound. On Linux, `run --trace` measures it.',
  'syscalls-yama':
    'System calls were not named: kernel.yama.ptrace_scope forbids it. At 1, use `run` or root; at 2, root.',
  'syscalls-denied':
    "System calls were not named: tracing was refused. It takes the target's user or CAP_SYS_PTRACE, and no seccomp filter against ptrace.",
  'syscalls-traced': 'System calls were not named: a debugger or strace already traces the thread (TracerPid).',
  'syscalls-unavailable':
    'System calls were not named: that takes Linux or Windows, the launcher program, and a 64-bit target on x64 or arm64.',
  'syscalls-launcher-ended':
    'System calls were not named after the launcher, which traces them, was killed or crashed. Capture again to name them.',
  'syscalls-windows': 'The release that made this recording could not name system calls on Windows.',
  'syscalls-protected':
    "System calls were not named: Windows refused the thread. It takes the target's account or an elevated administrator, and a protected process or a security product can refuse both.",
  'syscalls-unsafe':
    'System calls were not named: the launcher could not name a known call of its own, or could not start the guard that would resume a thread. A security product may be blocking it.',
  'trace-set-id':
    'A program that is set-id, as sudo is, or unreadable and perhaps set-id, ran in the traced tree, where it gets no extra rights. If it failed, run without --trace.',
  'trace-yama':
    'The command was not traced: kernel.yama.ptrace_scope forbids it. At 2 it takes root, and at 3 nobody may.',
  'trace-denied':
    'The command was not traced: ptrace was refused, as by a seccomp filter or a security module. In Docker, add --cap-add SYS_PTRACE.',
  'trace-traced': 'The command was not traced: a debugger, strace or another procscope already traces it (TracerPid).',
  'trace-unavailable':
    'The command was not traced: that takes the launcher program, and the ptrace of Linux 4.7 or later, which gVisor and macOS lack.',
  'trace-ended':
    'Tracing ended before the command did, so later brief processes are missing. The launcher was killed, sampling stood still for long, or `ulimit -f` was reached.',
  'launcher-killed': 'The launcher was killed, so the exit status, and daemons that started later, are unknown.',
  'recording-cut': 'The recording ends before its capture did: procscope was killed, or could not go on writing.',
  'recording-failed': 'The recording stopped early, and holds only the first part of this capture.',
  'events-missed':
    'Part of the tree sent no process events, so its brief processes are missing. A set-id program does that, as does a fork at the moment of attaching.',
  'left-job':
    'A process broke away from the job object, as those of Git Bash do, so its brief descendants and their CPU time are missing.',
  'details-denied':
    'Some processes could not be opened, so their command lines, and with them their roles, are unknown, and they are read only as often as the whole machine is. Run as an administrator.',
  'service-shared':
    'This service may share its process, such as svchost, with others, and the figures are those of the whole process. `tasklist /svc` lists who is in it.',
  'no-job': 'The command could not be put in a job object, so processes that lived between two snapshots are missing.',
  'wsl-vm': 'vmmem is the whole WSL 2 virtual machine. To see its processes, run procscope inside WSL.',
  'no-launcher':
    'The launcher program could not be run, so the last moments of the command, and daemons that it started, may be ' +
    'missing. Reinstall procscope where programs may be executed.',
};

export function explainGap(reason: string, detail?: string): Gap {
  const message = Object.hasOwn(MESSAGES, reason) ? MESSAGES[reason as GapReason] : reason;
  return { reason, message: typeof detail === 'string' ? `${message} The cause: ${detail}.` : message };
}

/** What a capture could not see. */
export class Gaps implements Observer {
  readonly #details = new Map<string, string | undefined>();

  gap({ reason, detail }: { reason: string; detail?: string }): void {
    if (this.#details.size < MOST_GAPS) this.#details.set(reason, detail);
  }

  spawn({ name }: ProcessNode): void {
    if (isVirtualMachine(name)) this.#details.set('wsl-vm', undefined);
  }

  list(): Gap[] {
    return Array.from(this.#details, ([reason, detail]) => explainGap(reason, detail));
  }
}
