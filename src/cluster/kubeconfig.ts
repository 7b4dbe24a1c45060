import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileError, readText } from '../host/files.js';
import type { Host } from '../host/host.js';
import { KplanError } from '../objects/errors.js';
import { isList, isObject, objectAt, own, stringAt, type Json, type JsonObject } from '../objects/json.js';
import { parseYaml } from '../objects/yaml-read.js';
import type { ConnectionOptions } from './cluster.js';

/** One kubeconfig, or several merged. Nothing in an entry is checked until a connection uses it. */
export interface Kubeconfig {
  /** What was read, for errors. Empty if no file was found. */
  readonly sources: readonly string[];
  /** False for one that came from a cluster, which has no say over this machine's files, programs or pod. */
  readonly local: boolean;
  readonly currentContext: string | undefined;
  readonly clusters: ReadonlyMap<string, KubeconfigEntry>;
  readonly users: ReadonlyMap<string, KubeconfigEntry>;
  readonly contexts: ReadonlyMap<string, KubeconfigEntry>;
}

export interface KubeconfigEntry {
  /** Names it in errors: `/home/me/.kube/config: user "admin"`. */
  readonly where: string;
  /** What its relative paths start from; undefined where it may name no file and no program. */
  readonly folder: string | undefined;
  readonly fields: JsonObject;
}

export function invalidKubeconfig(where: string, fault: string, hint = 'Correct the kubeconfig.'): KplanError {
  return new KplanError('invalid-kubeconfig', `${where}: ${fault}`, { hint });
}

/** As kubectl: the file given, which must exist; else those of KUBECONFIG that exist; else ~/.kube/config. */
export async function loadKubeconfig(
  options: Pick<ConnectionOptions, 'kubeconfig'>,
  host: Pick<Host, 'env' | 'cwd'>,
): Promise<Kubeconfig> {
  const candidates = host.env.KUBECONFIG
    ? host.env.KUBECONFIG.split(path.delimiter)
    : [path.join(host.env.HOME || os.homedir(), '.kube', 'config')];
  const files = options.kubeconfig
    ? [options.kubeconfig]
    : [...new Set(candidates)].filter((file) => file !== '' && fs.existsSync(path.resolve(host.cwd, file)));
  const read = async (file: string): Promise<Kubeconfig> =>
    parseKubeconfig(await readText(file, host), file, path.dirname(path.resolve(host.cwd, file)));
  return merge(await Promise.all(files.map(read)));
}

/**
 * Leave `folder` out for a kubeconfig that came from a Secret. It can then name no file and no credential plugin,
 * or whoever wrote the Secret could run programs here and have this machine's tokens sent to a server of theirs.
 */
export function parseKubeconfig(text: string, source: string, folder?: string): Kubeconfig {
  const config = parseYaml(text, source) ?? {};
  if (!isObject(config) || (config.kind ?? 'Config') !== 'Config') throw invalidKubeconfig(source, 'not a kubeconfig');
  const section = (noun: string): Map<string, KubeconfigEntry> => {
    const items = own(config, `${noun}s`) ?? [];
    if (!isList(items)) throw invalidKubeconfig(source, `${noun}s must be a list`);
    const entries = new Map<string, KubeconfigEntry>();
    for (const item of items) {
      const name = nameIn(own(item, 'name'));
      const where = `${source}: ${noun} ${JSON.stringify(name)}`;
      if (entries.has(name)) throw invalidKubeconfig(where, 'is defined twice');
      entries.set(name, { where, folder, fields: objectAt(item, noun) });
    }
    return entries;
  };
  return {
    sources: [source],
    local: folder !== undefined,
    currentContext: stringAt(config, 'current-context') || undefined,
    clusters: section('cluster'),
    users: section('user'),
    contexts: section('context'),
  };
}

function nameIn(value: Json | undefined): string {
  return value == null || typeof value === 'object' ? '' : String(value);
}

/** The first file to define a name, or the current context, wins. */
function merge(configs: readonly Kubeconfig[]): Kubeconfig {
  const section = (name: 'clusters' | 'users' | 'contexts'): Map<string, KubeconfigEntry> =>
    new Map(configs.toReversed().flatMap((config) => [...config[name]]));
  return {
    sources: configs.flatMap(({ sources }) => sources),
    local: true,
    currentContext: configs.find(({ currentContext }) => currentContext)?.currentContext,
    clusters: section('clusters'),
    users: section('users'),
    contexts: section('contexts'),
  };
}

/** Sorted, as `kubectl config get-contexts` lists them. */
export function contextNames({ contexts }: Kubeconfig): string[] {
  return [...contexts.keys()].sort();
}

/** A text field; undefined if it is absent or empty. */
export function textOf({ where, fields }: KubeconfigEntry, field: string): string | undefined {
  const value = own(fields, field) ?? '';
  if (typeof value !== 'string') throw invalidKubeconfig(where, `${field} must be a string`, 'Put it in quotes.');
  return value || undefined;
}

/** The folder of an entry that is about to use `field` to reach this machine. */
export function folderFor({ where, folder }: KubeconfigEntry, field: string): string {
  if (folder !== undefined) return folder;
  throw invalidKubeconfig(
    where,
    `${field} is not allowed in a kubeconfig that comes from a cluster`,
    'Embed the credentials: token, or client-certificate-data and client-key-data.',
  );
}

/** A field that names a file, as an absolute path. */
export function pathOf(entry: KubeconfigEntry, field: string): string | undefined {
  const file = textOf(entry, field);
  return file && path.resolve(folderFor(entry, field), file);
}

export function readFile(file: string): string {
  try {
    return fs.readFileSync(file, 'utf8');
  } catch (error) {
    throw fileError(file, error);
  }
}

/** PEM text from `<field>-data` or the file in `<field>`. */
export function pemOf(entry: KubeconfigEntry, field: string): string | undefined {
  const data = textOf(entry, `${field}-data`);
  const file = pathOf(entry, field);
  if (data && file) throw invalidKubeconfig(entry.where, `has both ${field} and ${field}-data`, 'Remove one of them.');
  const pem = data ? Buffer.from(data, 'base64').toString() : file && readFile(file);
  if (pem === undefined || pem.includes('-----BEGIN ')) return pem;
  throw invalidKubeconfig(entry.where, data ? `${field}-data is not PEM in base64` : `${file} is not a PEM file`);
}
