import { defineFlags, isOn, parseArguments, usageError, type Flags } from '../flags/flags.js';
import { KplanError, messageOf } from '../objects/errors.js';
import { suggest } from '../objects/suggest.js';
import { visibleLines } from '../report/visible.js';
import { VERSION } from '../version.js';
import type { Command, Io } from './command.js';
import { COMMANDS } from './commands.js';
import { PLAN_FLAGS } from './options.js';
import { isExternalDiff } from './plugins/arguments.js';

/** Flags of single commands that may also come before the command's name. */
const EARLY_FLAGS: Flags = defineFlags('contexts= pass-flag= namespace= cluster= profile= values');

/** Runs a command line, and gives its exit code. Never throws. */
export async function main(argv: readonly string[], io: Io): Promise<number> {
  const isDiffer = isExternalDiff(argv);
  try {
    if (isDiffer) return await (await import('./plugins/external-diff.js')).externalDiff(argv, io);
    return await dispatch(argv, io);
  } catch (error) {
    const known = error instanceof KplanError ? error : undefined;
    const message = known?.message ?? `internal error: ${messageOf(error)}`;
    const hint = known ? known.hint : 'This is a fault in kplan. Run it again with KPLAN_DEBUG=1 for the details.';
    const details = io.env.KPLAN_DEBUG && error instanceof Error ? error.stack : undefined;
    const lines = [message, hint, details].flatMap((text) => (text ? visibleLines(text) : []));
    if (!io.signal.aborted) io.stderr(`kplan: ${lines.join('\n  ')}\n`);
    // To kubectl diff, 1 means that there are differences.
    return isDiffer ? 2 : 1;
  }
}

async function dispatch(argv: readonly string[], io: Io): Promise<number> {
  const flags = { ...EARLY_FLAGS, ...PLAN_FLAGS, ...defineFlags('h,help V,version') };
  const ifUnknown = (): string => "A tool's own flags go after its name. For kplan's, see: kplan --help";
  const leading = parseArguments(argv, flags, { command: 'kplan', ifUnknown, stopAtPositional: true });
  const [first, ...rest] = leading.positionals;
  if (isOn(leading, 'version') || first === 'version') return print(`${VERSION}\n`, io);
  const [name, ...words] = first === 'help' ? rest : leading.positionals;
  const ownWords = words.slice(0, words.includes('--') ? words.indexOf('--') : undefined);
  const wantsHelp = first === 'help' || isOn(leading, 'help') || ownWords.includes('--help') || ownWords.includes('-h');
  if (name === undefined) {
    const help = (await import('./help.js')).overallHelp();
    if (wantsHelp) return print(help, io);
    io.stderr(help);
    return 1;
  }

  const command = await loadCommand(name);
  if (wantsHelp) return print((await import('./help.js')).commandHelp(command), io);
  const stray = leading.flags.find(
    (flag) => !Object.hasOwn(command.flags, flag.name) && !(command.plans && Object.hasOwn(PLAN_FLAGS, flag.name)),
  );
  if (stray) {
    throw usageError(
      `--${stray.name} is not an option of kplan ${name}`,
      `A tool's own flags go after its name. See: kplan ${name} --help`,
    );
  }
  if (command.plans) io.tuneForShortRun?.();
  return command.run({ leading: { flags: leading.flags, positionals: [] }, words }, io);
}

function loadCommand(name: string): Promise<Command> {
  const listed = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (listed) return listed.load();
  const meant = suggest(name, Object.keys(COMMANDS));
  const hint = meant ? `Did you mean "kplan ${meant}"?` : 'List them with: kplan --help';
  throw usageError(`there is no command ${JSON.stringify(name)}`, hint);
}

async function print(text: string, io: Io): Promise<number> {
  await io.stdout(text);
  return 0;
}
