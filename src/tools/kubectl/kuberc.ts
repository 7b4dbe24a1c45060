// The user's kuberc. It can turn every `kubectl apply` into a server-side one, and forbid credential plugins.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { PluginPolicy } from '../../cluster/cluster.js';
import { parseArguments, usageError, valueOf, type Arguments } from '../../flags/flags.js';
import { fileError } from '../../host/files.js';
import type { Host } from '../../host/host.js';
import { documentTexts, parseDocument, type DocumentText } from '../../objects/documents.js';
import { KplanError } from '../../objects/errors.js';
import { listAt, own, stringAt, type Json } from '../../objects/json.js';
import { decodeText } from '../../objects/text.js';
import { KUBECTL_VERBS } from './flags.js';

export interface Preferences {
  readonly file: string;
  readonly document: Json;
}

/** What each version of the format calls the list of commands, and a command's list of flags. */
const LISTS: ReadonlyMap<string | undefined, readonly [string, string]> = new Map([
  ['kubectl.config.k8s.io/v1alpha1', ['overrides', 'flags']],
  ['kubectl.config.k8s.io/v1beta1', ['defaults', 'options']],
]);

/** kubectl stops at a damaged kuberc only if it was asked for that file. */
export function readPreferences(args: Arguments, { env, cwd }: Host): Preferences | undefined {
  if (env.KUBERC === 'off' || env.KUBECTL_KUBERC === 'false') return undefined;
  const named = valueOf(args, 'kuberc') || env.KUBERC;
  const file = path.resolve(cwd, named || path.join(env.HOME || os.homedir(), '.kube', 'kuberc'));
  try {
    return preferencesIn(file);
  } catch (error) {
    if (named || !(error instanceof KplanError)) throw error;
    return undefined;
  }
}

function preferencesIn(file: string): Preferences | undefined {
  let bytes: Buffer;
  try {
    bytes = fs.readFileSync(file);
  } catch (error) {
    throw fileError(file, error);
  }
  const texts = documentTexts(decodeText(bytes), file).filter(({ text }) => text.trim());
  const document = texts.map((text) => valueIn(text, file)).find(isUsable);
  if (document) return { file, document };
  if (texts.length === 0) return undefined;
  throw usageError(
    `${file} holds no Preference that kubectl can read`,
    'Check its YAML and its apiVersion, and put each default in quotes.',
  );
}

/** kubectl passes over a document that it cannot parse. */
function valueIn(document: DocumentText, file: string): Json {
  try {
    return parseDocument(document, file).at(0)?.value ?? null;
  } catch (error) {
    if (error instanceof KplanError) return null;
    throw error;
  }
}

function isUsable(document: Json): boolean {
  const isText = (option: Json): boolean => typeof (own(option, 'default') ?? '') === 'string';
  const isKnown = own(document, 'kind') === 'Preference' && LISTS.has(stringAt(document, 'apiVersion'));
  return isKnown && optionsIn(document).every(({ option }) => isText(option));
}

function optionsIn(document: Json): { readonly command: string | undefined; readonly option: Json }[] {
  const [commands = '', options = ''] = LISTS.get(stringAt(document, 'apiVersion')) ?? [];
  return listAt(document, commands).flatMap((entry) =>
    listAt(entry, options).map((option) => ({ command: stringAt(entry, 'command'), option })),
  );
}

export function withDefaultFlags(verb: string, args: Arguments, preferences: Preferences | undefined): Arguments {
  if (!preferences) return args;
  const words = optionsIn(preferences.document)
    .filter(({ command }) => command === verb)
    .map(({ option }) => `--${stringAt(option, 'name')}=${stringAt(option, 'default') ?? ''}`);
  const command = `kubectl ${verb} in ${preferences.file}`;
  const defaults = parseArguments(words, KUBECTL_VERBS[verb] ?? {}, { command }).flags;
  return { ...args, flags: [...defaults.filter(({ name }) => valueOf(args, name) === undefined), ...args.flags] };
}

export function pluginPolicyIn(preferences: Preferences | undefined): PluginPolicy | undefined {
  if (!preferences) return undefined;
  const { file, document } = preferences;
  const policy = stringAt(document, 'credentialPluginPolicy') || 'AllowAll';
  const entries = own(document, 'credentialPluginAllowlist');
  // The first release to have the list called the field `name`.
  const allowed = listAt(entries).map((entry) => stringAt(entry, 'command') ?? stringAt(entry, 'name') ?? '');
  if (policy === 'AllowAll' && entries == null) return undefined;
  const isSound =
    policy === 'Allowlist' ? allowed.length > 0 && allowed.every(Boolean) : policy === 'DenyAll' && entries == null;
  if (isSound) return { source: file, allowed };
  throw usageError(
    `${file}: kubectl refuses this credentialPluginPolicy`,
    'Use AllowAll or DenyAll alone, or Allowlist with a credentialPluginAllowlist that names each command.',
  );
}
