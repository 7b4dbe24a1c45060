import { KplanError } from '../objects/errors.js';
import { suggest } from '../objects/suggest.js';

export interface Flag {
  /** A name for the flag's value, for help. A flag with neither this nor `bare` is a switch. */
  readonly value?: string;
  /** The value when none is joined on with `=`. Such a flag never takes the next word. */
  readonly bare?: string;
  readonly short?: string;
  readonly help?: string;
  /** The values that are allowed. */
  readonly choices?: readonly string[];
}
/** By long name, without dashes. */
export type Flags = Readonly<Record<string, Flag>>;

export interface GivenFlag {
  readonly name: string;
  /** "true" or "false" for a switch. */
  readonly value: string;
}

export interface Arguments {
  /** In the order given, repeats included. */
  readonly flags: readonly GivenFlag[];
  readonly positionals: readonly string[];
}

/** Flags from a list such as `'wait n,namespace= dry-run=?client'`: a switch, a value, an optional value. */
export function defineFlags(list: string): Flags {
  return Object.fromEntries(list.split(/\s+/).filter(Boolean).map(flagDefinedBy));
}

function flagDefinedBy(word: string): [string, Flag] {
  const [, short, name = '', takesValue, bare] = /^(?:(.),)?([^=]+)(=)?(?:\?(.*))?$/.exec(word) ?? [];
  const flag = short ? { short } : {};
  if (bare) return [name, { ...flag, bare }];
  return [name, takesValue ? { ...flag, value: 'VALUE' } : flag];
}

const TRUE = ['1', 't', 'T', 'true', 'TRUE', 'True'];
const FALSE = ['0', 'f', 'F', 'false', 'FALSE', 'False'];

/** Go's spellings of a boolean; undefined for any other text. */
export function parseBoolean(text: string | undefined): boolean | undefined {
  if (TRUE.includes(text ?? '')) return true;
  return FALSE.includes(text ?? '') ? false : undefined;
}

export function usageError(message: string, hint?: string): KplanError {
  return new KplanError('usage', message, hint === undefined ? {} : { hint });
}

export interface ParseOptions {
  /** Names the command in errors: "helm upgrade". */
  readonly command: string;
  /** What to tell someone who gives an unknown flag. */
  readonly ifUnknown?: (written: string) => string;
  /** Leave everything from the first positional on unread, as positionals. */
  readonly stopAtPositional?: boolean;
}

/**
 * Reads a command line as Go's pflag does for helm, kubectl and kapp: `-nfoo`, `-n=foo`, `-n foo`, `-Rf dir`,
 * `--wait=false`, flags among positionals, and `--`. Of two flags with one short name, the later in `flags` has it.
 */
export function parseArguments(words: readonly string[], flags: Flags, options: ParseOptions): Arguments {
  const shorts = new Map(Object.entries(flags).map(([name, { short }]) => [short, name]));
  const given: GivenFlag[] = [];
  const positionals: string[] = [];
  // Reversed, so that `pop` gives the next word.
  const queue = words.toReversed();
  const take = (name: string, joined: string | undefined): void => {
    const flag = Object.hasOwn(flags, name) ? flags[name] : undefined;
    if (!flag) throw unknownFlag(`--${name}`, flags, options);
    const value = joined ?? flag.bare ?? (flag.value ? queue.pop() : 'true');
    given.push({ name, value: checked(name, flag, value) });
  };
  const takeShort = (word: string): void => {
    const name = shorts.get(word.charAt(1));
    if (name === undefined) throw unknownFlag(word.slice(0, 2), flags, options);
    const rest = word.slice(2);
    if (rest === '') return take(name, undefined);
    if (rest.startsWith('=') || takesNextWord(flags[name])) return take(name, rest.replace(/^=/, ''));
    // The rest is more short flags, as in `-Rf`.
    take(name, undefined);
    if (rest.startsWith('-')) throw unknownFlag(word.slice(0, 3), flags, options);
    queue.push(`-${rest}`);
  };
  const remainingWords = (): string[] => queue.splice(0).reverse();
  for (let word = queue.pop(); word !== undefined; word = queue.pop()) {
    if (word === '--') {
      positionals.push(...remainingWords());
    } else if (word.startsWith('--')) {
      const [, name = '', joined] = /^--([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
      take(name, joined);
    } else if (word.startsWith('-') && word !== '-') {
      takeShort(word);
    } else {
      positionals.push(word);
      if (options.stopAtPositional) positionals.push(...remainingWords());
    }
  }
  return { flags: given, positionals };
}

function checked(name: string, flag: Flag, value: string | undefined): string {
  if (value === undefined) throw usageError(`--${name} needs a value`);
  if (flag.choices && !flag.choices.includes(value)) {
    throw usageError(`--${name} cannot be ${JSON.stringify(value)}`, `Use one of: ${flag.choices.join(', ')}.`);
  }
  if (flag.value || flag.bare) return value;
  const on = parseBoolean(value);
  if (on === undefined) throw usageError(`--${name} is a switch`, `Write --${name}, or --${name}=false.`);
  return String(on);
}

function unknownFlag(written: string, flags: Flags, { command, ifUnknown }: ParseOptions): KplanError {
  const meant = written.startsWith('--') ? suggest(written.slice(2), Object.keys(flags)) : undefined;
  const hints = [meant && `Did you mean --${meant}?`, ifUnknown?.(written)].filter(Boolean);
  const hint = hints.join(' ') || 'kplan refuses a flag that it does not know, as it might alter the result.';
  return usageError(`unknown flag ${written} for ${command}`, hint);
}

/** Whether the flag's value is the next word, unless one is joined on. */
export function takesNextWord(flag: Flag | undefined): boolean {
  return flag?.value !== undefined && !flag.bare;
}

export function switchedOn(name: string): GivenFlag {
  return { name, value: 'true' };
}

export function valuesOf(args: Arguments, ...names: readonly string[]): string[] {
  return args.flags.filter(({ name }) => names.includes(name)).map(({ value }) => value);
}

/** The last one wins. Several names are aliases of one flag. */
export function valueOf(args: Arguments, ...names: readonly string[]): string | undefined {
  return valuesOf(args, ...names).at(-1);
}

export function isOn(args: Arguments, ...names: readonly string[]): boolean {
  return parseBoolean(valueOf(args, ...names)) === true;
}

/** For flags that may be repeated and also take comma lists. */
export function listOf(args: Arguments, name: string): string[] {
  return valuesOf(args, name).flatMap((value) => value.split(',').filter(Boolean));
}

/** A whole number of at least `least`; undefined if the flag is not given. */
export function integerOf(args: Arguments, name: string, least = 0): number | undefined {
  const text = valueOf(args, name);
  if (text === undefined) return undefined;
  if (/^-?\d+$/.test(text) && Number(text) >= least) return Number(text);
  throw usageError(`--${name} cannot be ${JSON.stringify(text)}`, `Give a whole number, ${least} or more.`);
}

const MILLISECONDS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** Go's `1m30s`, or bare seconds, in milliseconds; undefined if the flag is not given. */
export function durationOf(args: Arguments, name: string): number | undefined {
  const text = valueOf(args, name);
  if (text === undefined) return undefined;
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text) * 1000;
  const milliseconds = parseDuration(text);
  if (milliseconds !== undefined) return milliseconds;
  throw usageError(`--${name} cannot be ${JSON.stringify(text)}`, 'Give a duration such as 90s or 5m.');
}

/** Go's `1m30s` in milliseconds; undefined for any other text. */
export function parseDuration(text: string): number | undefined {
  if (!/^(0|(\d+(\.\d+)?(ms|s|m|h))+)$/.test(text)) return undefined;
  const parts = [...text.matchAll(/([\d.]+)([a-z]+)/g)];
  return parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (MILLISECONDS[unit] ?? 0), 0);
}

/** Throws for the first of these flags that is given and not switched off. */
export function refuseFlags(args: Arguments, command: string, reasons: Readonly<Record<string, string>>): void {
  const found = args.flags.find(({ name, value }) => Object.hasOwn(reasons, name) && value !== 'false' && value !== '');
  if (found) {
    throw new KplanError('unsupported-flag', `kplan cannot preview ${command} --${found.name}`, {
      hint: reasons[found.name] ?? '',
    });
  }
}
