// Picks the few arguments that tell a process from the others of its role.
import { formatCommand } from '../model/format';
import type { CostlyProcess } from '../model/types';

type Process = Pick<CostlyProcess, 'role' | 'argv'>;

/** Arguments that take no more room than this are shown as they are. */
const SHORT = 32;
const MOST_PICKED = 3;
const MOST_PEERS = 20;
const SOURCE =
  /\.(c|cc|cpp|cxx|c\+\+|m|mm|cu|s|asm|rs|go|zig|swift|java|kt|scala|cs|f|f90|hs|ml|[cm]?[jt]sx?|py|rb|proto)$/i;
/** As a compiler's driver names them. */
const TEMPORARY = /[\\/]cc\w{6}\.[\w.]+$/;
const OUTPUT = /^(-o|--output)$/;
/** Their values name other files than the one that is worked on. */
const TAKES_A_FILE = /^(-o|--output|-M[FTQD]|-MMD|-dump\w+(-ext)?|-main-file-name|-include|-isystem|-plugin|-[IL])$/;

/** The end of a path says most. */
function shorten(argument: string): string {
  if (argument.length <= SHORT || /^-|\s|:\/\//.test(argument)) return argument;
  const parts = argument.split(/(?=[\\/])/);
  let kept = parts.pop() ?? '';
  while (parts.length > 1 && kept.length + (parts.at(-1) ?? '').length < SHORT) kept = parts.pop() + kept;
  return parts.length > 0 ? `…${kept}` : kept;
}

function argumentsOf({ role, argv }: Process): string[] {
  const inRole = new Set(role.split(' '));
  // Only the first word that matches is the role's.
  return (argv ?? []).slice(1).filter((argument) => !inRole.delete(argument.split(/[\\/]/).at(-1) ?? ''));
}

function pick(all: string[], peers: Set<string>[]): string[] {
  if (all.join(' ').length <= SHORT) return all;
  const differs = (argument: string): boolean => peers.length === 0 || peers.some((peer) => !peer.has(argument));
  const own = all
    .map((text, i) => ({ text, before: all[i - 1] ?? '' }))
    .filter(({ text }) => differs(text) && !TEMPORARY.test(text));
  const operands = own.filter(({ text, before }) => !text.startsWith('-') && !TAKES_A_FILE.test(before));
  const choices = [
    operands.filter(({ text }) => SOURCE.test(text)),
    own.filter(({ before }) => OUTPUT.test(before)),
    // Without peers, nothing says that a flag matters less.
    peers.length > 0 ? operands : [],
    own,
  ];
  const texts = [...new Set(choices.find((choice) => choice.length > 0)?.map(({ text }) => text))];
  return texts.length > MOST_PICKED ? [...texts.slice(0, MOST_PICKED), '…'] : texts;
}

/** The role of `process`, and what sets it apart among `all`. */
export function tellApart(process: Process, all: readonly Process[]): string {
  const own = argumentsOf(process);
  const peers = all
    .filter(({ role, argv }) => role === process.role && argv)
    .slice(0, MOST_PEERS)
    .map((peer) => new Set(argumentsOf(peer)))
    .filter((peer) => own.some((argument) => !peer.has(argument)));
  return `${process.role} ${formatCommand(pick(own, peers).map(shorten))}`.trimEnd().slice(0, 200);
}
