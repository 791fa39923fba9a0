// What the named calls of a process say about it.
import { formatPercent } from '../../../model/format';
import type { CallCount } from '../../../model/records';
import type { StartRecord } from '../../../model/records';
import { sumOf } from '../../../model/sum';
import type { ProcessNode } from '../../../model/tree';
import type { Syscall } from '../../../model/types';
import { summarizeCalls } from '../../syscalls';

/** Calls whose work shows in no counter. */
const WORK =
  /^(send|recv|splice|tee|vmsplice|unlink|mkdir|rmdir|rename|link|symlink|f?ch(mod|own)|getrandom|f(data)?sync|fallocate|accept|connect|io_submit|io_uring|Nt(SetInformationFile|DeleteFile|FlushBuffersFile|CreateUserProcess))/;
/** Calls whose work shows in the counters of I/O, and of faults, where there are any. */
const IO = /^(p?(read|write)(v2?|64)?$|copy_file_range|Nt(Read|Write|DeviceIoControl)File|NtCopyFileChunk)/;
const PAGING = /^(m(un|re)?map|madvise|brk|Nt(Allocate|Free)VirtualMemory|Nt(Map|Unmap)ViewOfSection)/;
const MOST_WORK_SHARE = 0.05;
/** A walk lists up to a thousand files with one call, and then makes a call for each. */
const MOST_LISTING_SHARE = 0.0005;
/** Errors that no healthy loop meets on each turn, unlike ENOENT in a search or EAGAIN in a server. */
const HARD_ERROR = /^E(MFILE|NFILE|PIPE|BADF|NOSPC|DQUOT|NOMEM|NOBUFS|IO|ROFS|NOTSOCK|FAULT)$/;
const LEAST_FAILING_SHARE = 0.1;

export const failsHard = ({ error, share }: Syscall): boolean =>
  HARD_ERROR.test(error ?? '') && share >= LEAST_FAILING_SHARE;

export function callsOf(process: ProcessNode): Syscall[] {
  const all: CallCount[] = [];
  for (const { calls } of process.threads) if (calls) all.push(...calls);
  return all.length > 0 ? summarizeCalls(all) : [];
}

export function callsDoWork(process: ProcessNode): boolean {
  const succeeding = callsOf(process).filter(({ error }) => !error);
  const shareOf = (names: RegExp): number => sumOf(succeeding, ({ name, share }) => (names.test(name) ? share : 0));
  const { readBytes, pageFaults } = process.counters;
  const uncounted =
    shareOf(WORK) + (readBytes === null ? shareOf(IO) : 0) + (pageFaults === null ? shareOf(PAGING) : 0);
  return uncounted >= MOST_WORK_SHARE || shareOf(/^(getdents|NtQueryDirectoryFile)/) >= MOST_LISTING_SHARE;
}

function outcomeOf({ error, returnsAtOnce }: Syscall): string {
  if (error) return error === 'EOF' ? ', at the end of its input' : `, failing with ${error}`;
  return returnsAtOnce ? ', returning at once' : '';
}

/** How to get its calls named. The threads of a whole machine are not stopped for that. */
export function syscallsFlag({ pid }: ProcessNode, { wholeMachine }: StartRecord): string {
  return wholeMachine ? `\`procscope attach --syscalls ${pid}\`` : '--syscalls';
}

export function addSyscalls(process: ProcessNode, start: StartRecord): string {
  return `${start.wholeMachine ? 'Run' : 'Add'} ${syscallsFlag(process, start)}`;
}

export function describeCall(call: Syscall): string {
  return `${formatPercent(call.share)} of its sampled calls are ${call.name}${outcomeOf(call)}.`;
}
