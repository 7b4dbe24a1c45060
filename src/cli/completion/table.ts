import { takesNextWord, type Flags } from '../../flags/flags.js';
import type { CommandList } from '../command.js';
import { PLAN_FLAGS } from '../options.js';

/**
 * The words that can follow, by key. A key is the command so far, a colon, and then: nothing, for its subcommands;
 * `flags`; `valued`, for the flags that take the next word; or a flag, for its choices. All are plain words.
 */
export type CompletionTable = readonly (readonly [key: string, words: readonly string[]])[];

export async function completionTable(list: CommandList): Promise<CompletionTable> {
  const commands = await Promise.all(
    Object.entries(list).map(async ([name, { load }]) => {
      const { flags, plans, subcommands = [], flagsOf } = await load();
      const own = { ...(plans && PLAN_FLAGS), ...flags };
      const verbs = subcommands.map(async (verb) =>
        entriesFor(`kplan ${name} ${verb}`, [], { ...own, ...(await flagsOf?.(verb)) }),
      );
      return [...entriesFor(`kplan ${name}`, subcommands, own), ...(await Promise.all(verbs)).flat()];
    }),
  );
  const early = { ...PLAN_FLAGS, contexts: { value: 'GLOB' }, version: {} };
  return [...entriesFor('kplan', Object.keys(list), early), ...commands.flat()].filter(([, words]) => words.length > 0);
}

function entriesFor(command: string, subcommands: readonly string[], flags: Flags): CompletionTable {
  const spelled = Object.entries(flags).flatMap(([name, flag]) =>
    [`--${name}`, ...(flag.short ? [`-${flag.short}`] : [])].map((word) => ({ word, ...flag })),
  );
  const valued = spelled.filter(takesNextWord);
  return [
    [`${command}:`, subcommands],
    [`${command}:flags`, [...Object.keys(flags), 'help'].map((name) => `--${name}`)],
    [`${command}:valued`, valued.map(({ word }) => word)],
    ...valued.map(({ word, choices = [] }) => [`${command}:${word}`, choices] as const),
  ];
}
