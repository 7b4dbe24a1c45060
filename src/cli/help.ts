import type { Flag, Flags } from '../flags/flags.js';
import type { Command } from './command.js';
import { COMMANDS } from './commands.js';
import { PLAN_FLAG_GROUPS } from './options.js';

const WIDTH = 100;
const WIDEST_TERM = 30;

const EXAMPLES = [
  'kplan helm upgrade shop ./chart -f prod.yaml',
  'kplan kubectl apply -k overlays/prod',
  "kplan --contexts 'prod-*' -o table helm upgrade shop ./chart",
  'kplan --out plan.json --fail-on loses-data helm upgrade shop ./chart',
];
const EXIT_CODES = [
  ['0', 'A plan was made, and the command would succeed'],
  ['1', 'No plan, or an incomplete one: bad input, or a cluster out of reach'],
  ['2', 'As 0, with changes, under --detailed-exitcode'],
  ['3', 'A plan was made, and the command would fail'],
  ['4', 'A --fail-on gate tripped, or --expect or verify found a difference'],
] as const;

export function overallHelp(): string {
  const commands = Object.entries(COMMANDS).map(([name, { summary }]) => [name, summary] as const);
  const general = {
    help: { short: 'h', help: 'Help on kplan, or on a command' },
    version: { help: "kplan's version" },
  };
  return page([
    wrap(
      'Put kplan in front of a deploy command, and see what it will do before it does. kplan never writes to the cluster that it previews.',
    ),
    titled('Usage', ['  kplan [options] COMMAND …']),
    titled('Commands', columns(commands)),
    titled('Examples', indent(EXAMPLES)),
    ...planOptions({}),
    titled('About kplan', flagLines(general)),
    titled('Exit codes', columns(EXIT_CODES)),
    ['More on a command: kplan COMMAND --help'],
  ]);
}

export function commandHelp({ usage, description, examples, flags, plans }: Command): string {
  return page([
    wrap(description),
    titled('Usage', indent(usage.map((line) => `kplan ${line}`))),
    titled('Examples', indent(examples)),
    titled('Flags', flagLines(flags)),
    ...(plans ? planOptions(flags) : []),
  ]);
}

/** A block for each group, less the options whose names a command's `own` flags take. */
function planOptions(own: Flags): Lines[] {
  return Object.entries(PLAN_FLAG_GROUPS).map(([title, flags]) => {
    const shared = Object.entries(flags).filter(([name]) => !Object.hasOwn(own, name));
    return titled(title, flagLines(Object.fromEntries(shared)));
  });
}

type Lines = readonly string[];

function page(blocks: readonly Lines[]): string {
  return blocks.flatMap((lines) => (lines.length > 0 ? [`${lines.join('\n')}\n`] : [])).join('\n');
}

function titled(title: string, lines: Lines): Lines {
  return lines.length > 0 ? [`${title}:`, ...lines] : [];
}

function indent(lines: Lines): Lines {
  return lines.map((line) => `  ${line}`);
}

function wrap(text: string, width = WIDTH): string[] {
  return text.match(new RegExp(String.raw`\S.{0,${width - 1}}(?= |$)|\S+`, 'g')) ?? [];
}

function columns(rows: readonly (readonly [term: string, meaning: string])[]): Lines {
  const width = Math.min(WIDEST_TERM, Math.max(0, ...rows.map(([term]) => term.length))) + 2;
  return indent(
    rows.flatMap(([term, meaning]) => {
      const lines = wrap(meaning, WIDTH - width - 2).map((line) => ' '.repeat(width) + line);
      const [first = '', ...rest] = lines;
      return term.length + 2 > width ? [term, ...lines] : [term + first.slice(term.length), ...rest];
    }),
  );
}

/** Flags with no help of their own are another tool's, and are only named. */
function flagLines(flags: Flags): Lines {
  const all = Object.entries(flags);
  const explained = all
    .filter(([, { help }]) => help)
    .map(([name, flag]) => [termOf(name, flag), meaningOf(flag)] as const);
  const unexplained = all.filter(([, { help }]) => !help).map(([name]) => `--${name}`);
  const others = unexplained.length > 0 ? wrap(`Also: ${unexplained.join(' ')}`, WIDTH - 2) : [];
  return [...columns(explained), ...indent(others)];
}

function termOf(name: string, { short, value, bare }: Flag): string {
  const names = short ? `-${short}, --${name}` : `    --${name}`;
  if (bare) return `${names}[=VALUE]`;
  return value ? `${names} ${value}` : names;
}

function meaningOf({ help = '', choices }: Flag): string {
  return choices ? `${help}. One of: ${choices.join(', ')}` : help;
}
