import { parseArguments, usageError, type Flag, type Flags } from '../flags/flags.js';
import type { CommandLine, Tool } from '../intent/tool.js';
import { suggest } from '../objects/suggest.js';

export const TOOLS = {
  helm: async (): Promise<Tool> => (await import('./helm/helm.js')).helm,
  kubectl: async (): Promise<Tool> => (await import('./kubectl/kubectl.js')).kubectl,
  kapp: async (): Promise<Tool> => (await import('./kapp/kapp.js')).kapp,
} as const;
export type ToolName = keyof typeof TOOLS;

export function isToolName(word: string): word is ToolName {
  return Object.hasOwn(TOOLS, word);
}

export interface ForeignFlags {
  /** kplan's own. They may stand among the words, unless the verb has a flag of the same name. */
  readonly guests?: Flags;
  /** The names of flags that the tool has and kplan does not know. One that takes the next word ends in `=`. */
  readonly passed?: readonly string[];
}

/** Reads the words after a tool's name. */
export async function readCommandLine(
  name: ToolName,
  words: readonly string[],
  foreign?: ForeignFlags,
): Promise<CommandLine> {
  const tool = await TOOLS[name]();
  return { tool, ...readVerb({ name, verbs: tool.verbs }, words, foreign) };
}

/** The same for any program that has verbs. */
export function readVerb(
  { name, verbs }: { readonly name: string; readonly verbs: Tool['verbs'] },
  words: readonly string[],
  { guests: guestFlags = {}, passed = [] }: ForeignFlags = {},
): Omit<CommandLine, 'tool'> {
  const passedFlags = flagsNamed(passed);
  const ifUnknown = (written: string): string => {
    const flag = written.startsWith('--') ? written.slice(2) : 'ITS-LONG-NAME';
    return `If your ${name} has that flag, write: kplan --pass-flag ${flag} ${name} …, or --pass-flag ${flag}= if a value follows it.`;
  };
  // The tools take flags before the verb too.
  const anyVerb = Object.assign({}, guestFlags, passedFlags, ...Object.values(verbs)) as Flags;
  const [verb = ''] = parseArguments(words, anyVerb, { command: name, stopAtPositional: true, ifUnknown }).positionals;
  const known = Object.hasOwn(verbs, verb) ? verbs[verb] : undefined;
  if (!known) {
    const meant = suggest(verb, Object.keys(verbs));
    const hint = verb && meant ? `Did you mean ${meant}?` : `It previews: ${Object.keys(verbs).join(', ')}.`;
    throw usageError(verb ? `kplan cannot preview ${name} ${verb}` : `${name} needs a command`, hint);
  }
  const own = { ...passedFlags, ...known };
  const guests = Object.fromEntries(Object.entries(guestFlags).filter(([flag]) => !Object.hasOwn(own, flag)));
  const { flags, positionals } = parseArguments(
    words,
    { ...guests, ...own },
    { command: `${name} ${verb}`, ifUnknown },
  );
  const toolFlags = flags.filter((flag) => Object.hasOwn(own, flag.name));
  const unknown = toolFlags.filter((flag) => !Object.hasOwn(known, flag.name));
  return {
    verb,
    args: { flags: toolFlags, positionals: positionals.slice(1) },
    guests: { flags: flags.filter((flag) => !Object.hasOwn(own, flag.name)), positionals: [] },
    unmodelled: [...new Set(unknown.map((flag) => flag.name))],
  };
}

function flagsNamed(names: readonly string[]): Flags {
  const flags = names.map((written): [string, Flag] => {
    const [, name, takesWord] = /^(?:--)?([a-z\d][\w-]*)(=)?$/i.exec(written) ?? [];
    if (name) return [name, takesWord ? { value: 'VALUE' } : { bare: 'true' }];
    throw usageError(
      `--pass-flag cannot be ${JSON.stringify(written)}`,
      "Give the flag's long name, and = after it if it takes a value.",
    );
  });
  return Object.fromEntries(flags);
}
