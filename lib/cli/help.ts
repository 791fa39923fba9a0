// `procscope VERB --help` fits a screen, and `procscope help VERB` explains every option.
import { type Command, Help, type Option } from 'commander';

export interface Guide {
  /** The options that the short form explains, in this order. It only names the others. */
  common: string[];
  /** What follows `procscope VERB`. The short form has the first two. */
  examples: string[];
}

export function addHelp(command: Command, { common, examples }: Guide): void {
  const isShort = process.argv[2] !== 'help';
  const first = common.flatMap((flag) => command.options.filter(({ long }) => long === flag));
  const others = command.options.filter((option) => !first.includes(option));
  const more = `\`procscope help ${command.name()}\` explains the rest: ${others.map(({ long }) => long).join(' ')}`;
  const lines = examples
    .slice(0, isShort ? 2 : undefined)
    .map((words) => `  procscope ${command.name()} ${words}`.trimEnd());
  command.configureHelp({
    visibleOptions: (): Option[] => (isShort ? first : [...first, ...others]),
    formatHelp: (_, helper) =>
      [
        Help.prototype.formatHelp.call(helper, command, helper),
        ...(isShort && others.length > 0 ? [`${helper.boxWrap(more, helper.helpWidth ?? 80)}\n`] : []),
        `Examples:\n${lines.join('\n')}\n`,
      ].join('\n'),
  });
}
