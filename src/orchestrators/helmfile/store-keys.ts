// helmfile resolves a reference to a secret store before helm sees it, so such values are known by the keys that they
// stand under, in the state's own files.
import path from 'node:path';
import { readText } from '../../host/files.js';
import { entriesOf, stringAt, type Json } from '../../objects/json.js';
import { parseYaml } from '../../objects/yaml-read.js';
import { leavesOf } from '../../secrets/leaves.js';
import { expandPattern } from '../../sources/files.js';
import type { ReleaseSpec, State } from './state.js';
import { filesReadBy, keyOfSetName, keysMarkedBy } from './template-keys.js';

const REFERENCE = /\bref\+[a-z\d]+:\/\//;
const FETCHING_FUNCTIONS = ['fetchSecretValue', 'expandSecretRefs'];

export interface StoreKeys {
  /** In the state's values, which templates read as `.Values`. */
  readonly ofEnvironment: readonly string[];
  /** In the values of any of its releases. */
  readonly ofReleases: readonly string[];
}

export async function storeKeysOfState(state: State): Promise<StoreKeys> {
  const cwd = path.dirname(state.file);
  const valuesFiles = [...state.values, ...Object.values(state.environments).flatMap(({ values }) => values)];
  const stateTexts = await Promise.all([state.file, ...state.bases].map((file) => textOf(file, cwd)));
  const ofEnvironment = [
    ...keysOfReferences(state.renderedvalues),
    ...(await keysInFiles(filesAmong(valuesFiles, cwd), FETCHING_FUNCTIONS, cwd)),
    ...stateTexts.flatMap((text) => keysMarkedBy(FETCHING_FUNCTIONS, text)),
  ];
  const signs = signsOf(ofEnvironment);
  return { ofEnvironment, ofReleases: [...ofEnvironment, ...stateTexts.flatMap((text) => keysMarkedBy(signs, text))] };
}

export async function fetchesIntoHooks(state: State): Promise<boolean> {
  const hasHooks = [state, ...state.releases].some(({ hooks }) => hooks.length > 0);
  return hasHooks && (await storeKeysOfState(state)).ofReleases.includes('args');
}

export async function storeKeysOfRelease(spec: ReleaseSpec, state: State, ofState: StoreKeys): Promise<Set<string>> {
  const cwd = path.dirname(state.file);
  const files = filesAmong(spec.values, cwd, spec.valuesPathPrefix);
  const settings = [...spec.set, ...spec.setString].filter((setting) =>
    entriesOf(setting).some(([, value]) => REFERENCE.test(String(value))),
  );
  return new Set([
    ...ofState.ofReleases,
    ...keysOfReferences(spec.values),
    ...(await keysInFiles(files, signsOf(ofState.ofEnvironment), cwd)),
    ...settings.flatMap((setting) => keyOfSetName(stringAt(setting, 'name') ?? '')),
  ]);
}

function signsOf(environmentKeys: readonly string[]): string[] {
  return [...FETCHING_FUNCTIONS, ...environmentKeys.flatMap((key) => [`.${key}`, `"${key}"`])];
}

async function keysInFiles(files: readonly string[], signs: readonly string[], cwd: string): Promise<string[]> {
  const keys = await Promise.all(files.map((file) => keysInFile(path.resolve(cwd, file), signs)));
  return keys.flat();
}

async function keysInFile(file: string, signs: readonly string[]): Promise<string[]> {
  const folder = path.dirname(file);
  const own = await textOf(file, folder);
  const names = filesReadBy(own);
  const included = await Promise.all(names.map((name) => textOf(name, folder)));
  const withReferences = names.filter((_, index) => REFERENCE.test(included[index] ?? ''));
  const allSigns = [...signs, 'ref+', ...withReferences];
  return [own, ...included].flatMap((text) =>
    text.includes('{{') ? keysMarkedBy(allSigns, text) : keysOfReferences(yamlIn(text)),
  );
}

function keysOfReferences(value: Json | undefined): string[] {
  const references = leavesOf(value).filter(({ text }) => REFERENCE.test(text));
  return references.flatMap(({ keys }) => keys.findLast((key) => typeof key === 'string') ?? []);
}

/** A class such as `[0-9]` is taken for any character, since to read a file too many only masks more. */
function filesAmong(entries: readonly Json[], cwd: string, prefix = ''): string[] {
  const patterns = entries.filter((entry) => typeof entry === 'string');
  return patterns.flatMap((pattern) => expandPattern((prefix + pattern).replace(/\[[^\]]+\]/g, '?'), cwd));
}

/** A file that is missing, remote or no YAML is helmfile's to report. */
function textOf(file: string, cwd: string): Promise<string> {
  return readText(file, { cwd }).catch(() => '');
}

function yamlIn(text: string): Json {
  try {
    return parseYaml(text, 'a values file');
  } catch {
    return null;
  }
}
