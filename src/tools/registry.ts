import { parseArguments, usageError, type Flags } from '../flags/flags.js';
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

/** Reads the words after a tool's name. `guestFlags` may stand among them, unless the verb has a flag of the same name. */
export async function readCommandLine(
  name: ToolName,
  words: readonly string[],
  guestFlags: Flags = {},
): Promise<CommandLine> {
  const tool = await TOOLS[name]();
  // The tools take flags before the verb too.
  const anyVerb = Object.assign({}, guestFlags, ...Object.values(tool.verbs)) as Flags;
  const [verb = ''] = parseArguments(words, anyVerb, { command: name, stopAtPositional: true }).positionals;
  const own = Object.hasOwn(tool.verbs, verb) ? tool.verbs[verb] : undefined;
  if (!own) {
    const verbs = Object.keys(tool.verbs);
    const meant = suggest(verb, Object.keys(tool.verbs));
    const hint = verb && meant ? `Did you mean ${meant}?` : `It previews: ${verbs.join(', ')}.`;
    throw usageError(verb ? `kplan cannot preview ${name} ${verb}` : `${name} needs a command`, hint);
  }
  const guests = Object.fromEntries(Object.entries(guestFlags).filter(([flag]) => !Object.hasOwn(own, flag)));
  const { flags, positionals } = parseArguments(words, { ...guests, ...own }, { command: `${name} ${verb}` });
  return {
    tool,
    verb,
    args: { flags: flags.filter((flag) => Object.hasOwn(own, flag.name)), positionals: positionals.slice(1) },
    guests: { flags: flags.filter((flag) => !Object.hasOwn(own, flag.name)), positionals: [] },
  };
}
