// The values on a helm command line: made safe to read twice, and kept out of error text.
import path from 'node:path';
import type { GivenFlag } from '../../flags/flags.js';
import { readBytes, readText, statsOf } from '../../host/files.js';
import type { Host } from '../../host/host.js';
import { withTempFolder, writePrivate } from '../../host/temporary.js';
import type { Json } from '../../objects/json.js';
import { decodeText } from '../../objects/text.js';
import { parseYaml } from '../../objects/yaml-read.js';
import { isTellingSecret, leavesOf } from '../../secrets/leaves.js';
import { SHORTEST_EMBEDDED } from '../../secrets/text.js';

/** A flag whose file has been read: standard input and pipes can be read only once, and not by helm. */
export interface LoadedFlag extends GivenFlag {
  readonly content?: Uint8Array;
}

function isStream(file: string, host: Host): boolean {
  if (file === '-' || /^\/(dev|proc)\//.test(file)) return true;
  return statsOf(path.resolve(host.cwd, file))?.isFIFO() ?? false;
}

/** `key=file`, or `key={file}` for a list of one. */
const FILE_SETTING = /^((?:\\.|[^=\\])*=\{?)(.*?)(\}?)$/s;
const UNESCAPED_COMMA = /(?<!\\),/;

/** Of a flag that names one file. */
function fileOf({ name, value }: GivenFlag): string | undefined {
  if (name === 'values') return value;
  return name === 'set-file' ? FILE_SETTING.exec(value)?.[2] : undefined;
}

/** A flag that names several files, as one flag for each. */
function oneFileEach(flag: GivenFlag): GivenFlag[] {
  const withValues = (values: readonly string[]): GivenFlag[] => values.map((value) => ({ ...flag, value }));
  if (flag.name === 'values' && !flag.value.includes('"')) return withValues(flag.value.split(','));
  if (flag.name !== 'set-file') return [flag];
  const settings = flag.value.match(/(?:\\.|=\{[^}]*\}|[^,])+/gs) ?? [flag.value];
  return withValues(settings.flatMap(oneSettingEach));
}

/** `key={a,b}` as `key={a}`, which starts the list anew, and `key[1]=b`, which adds to it. */
function oneSettingEach(setting: string): string[] {
  const [, key, list] = /^(.*?)=\{(.+)\}$/s.exec(setting) ?? [];
  if (list === undefined) return [setting];
  return list
    .split(UNESCAPED_COMMA)
    .map((file, index) => (index === 0 ? `${key}={${file}}` : `${key}[${index}]=${file}`));
}

export async function loadStreams(flags: readonly GivenFlag[], host: Host): Promise<LoadedFlag[]> {
  const single = flags.flatMap(oneFileEach);
  const loaded = single.map(async (flag): Promise<LoadedFlag> => {
    const file = fileOf(flag);
    if (!file || !isStream(file, host)) return flag;
    return {
      ...flag,
      content: await (file === '-' || file === '/dev/stdin' ? host.readStdin() : readBytes(file, host)),
    };
  });
  return Promise.all(loaded);
}

/** Lends the flags with each stream's content in a private file. */
export function withStreamFiles<T>(
  flags: readonly LoadedFlag[],
  host: Host,
  use: (flags: readonly GivenFlag[]) => Promise<T>,
): Promise<T> {
  if (!flags.some(({ content }) => content)) return use(flags);
  return withTempFolder(host, (folder) =>
    use(flags.map((flag, index) => withContentIn(path.join(folder, `values-${index}.yaml`), flag))),
  );
}

function withContentIn(file: string, { name, value, content }: LoadedFlag): GivenFlag {
  if (!content) return { name, value };
  // In `--set-file`, Helm would take a backslash for an escape.
  const written = writePrivate(file, content).replaceAll(path.sep, '/');
  if (name === 'values') return { name, value: written };
  return { name, value: value.replace(FILE_SETTING, (_all, key: string, _file, end: string) => key + written + end) };
}

/** Passwords for repositories, as a flag or inside a URL. Go ends a URL's login at its last `@`. */
export function credentialsIn(flags: readonly GivenFlag[], chart: string): string[] {
  const inUrls = [chart, ...flags.map(({ value }) => value)].flatMap(
    (text) => /^\w+:\/\/[^/:]*:([^/]+)@/.exec(text)?.[1] ?? [],
  );
  return [...flags.filter(({ name }) => name === 'password').map(({ value }) => value), ...inUrls];
}

/** When rendering fails, nothing shows which values would have reached a Secret. So any of them may be one. */
export async function possibleSecretsIn(flags: readonly LoadedFlag[], chart: string, host: Host): Promise<string[]> {
  const found = flags.map(async (flag): Promise<string[]> => {
    const file = fileOf(flag);
    if (file === undefined) return flag.name.startsWith('set') ? assignedIn(flag) : [];
    const bytes = flag.content ?? (await readBytes(file, host).catch(() => undefined));
    const text = bytes ? decodeText(bytes) : '';
    return flag.name === 'values' ? valuesIn(text) : [text];
  });
  return (await Promise.all([...found, defaultSecretsOf(chart, host)])).flat();
}

/** Those in a chart folder's own values.yaml. For any other chart, or a file that Helm will find fault with, none. */
export async function defaultSecretsOf(chart: string, host: Host): Promise<string[]> {
  const file = path.join(chart, 'values.yaml');
  try {
    return leavesOf(parseYaml(await readText(file, host), file))
      .filter(isTellingSecret)
      .map(({ text }) => text);
  } catch {
    return [];
  }
}

/** A short value counts only under a secret-like key, or masking it would blot out ordinary words. */
export function possibleSecretsAmong(values: Json | undefined): string[] {
  return leavesOf(values)
    .filter(({ text, isLabelledSecret }) => isLabelledSecret || text.length >= SHORTEST_EMBEDDED)
    .map(({ text }) => text);
}

function valuesIn(text: string): string[] {
  try {
    return possibleSecretsAmong(parseYaml(text, 'values'));
  } catch {
    // Helm names the fault; it may also quote any part of the file.
    return text
      .split('\n')
      .map((line) => line.replace(/^\s*(- )?([\w.-]+:\s+)?["']?|["']?\s*$/g, ''))
      .filter((part) => part.length >= SHORTEST_EMBEDDED);
  }
}

function assignedIn({ name, value }: GivenFlag): string[] {
  const whole = value.slice(value.indexOf('=') + 1);
  if (name === 'set-json') return [whole, ...valuesIn(whole), ...valuesIn(value)];
  // An unescaped comma cuts a password in two, and Helm then quotes the second half as a key with no value.
  const parts = value.split(UNESCAPED_COMMA).map((part) => part.slice(part.indexOf('=') + 1).replace(/^\{|\}$/g, ''));
  return [whole, ...parts, ...parts.map((part) => part.replaceAll('\\', ''))].filter((part) => part.length >= 4);
}
