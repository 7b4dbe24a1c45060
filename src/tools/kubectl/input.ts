// The manifests that a kubectl command names.
import { isOn, listOf, usageError, valueOf, type Arguments } from '../../flags/flags.js';
import type { Host } from '../../host/host.js';
import { KplanError } from '../../objects/errors.js';
import type { Manifest } from '../../objects/manifests.js';
import { matchesSelector, parseSelector } from '../../objects/selector.js';
import { readManifests } from '../../sources/files.js';
import { buildKustomization } from '../../sources/kustomize.js';

export function hasFiles(args: Arguments): boolean {
  return listOf(args, 'filename').length > 0 || !!valueOf(args, 'kustomize');
}

/** What `-f` or `-k` name, narrowed by `-l`. */
export async function readInput(verb: string, args: Arguments, host: Host): Promise<Manifest[]> {
  const files = listOf(args, 'filename');
  const kustomization = valueOf(args, 'kustomize');
  if (kustomization && (files.length > 0 || isOn(args, 'recursive'))) {
    throw usageError('-k cannot be used with -f or -R', 'Give one or the other.');
  }
  const selector = parseSelector(valueOf(args, 'selector') ?? '');
  const all = await (kustomization
    ? buildKustomization(kustomization, host)
    : readManifests(files, { recursive: isOn(args, 'recursive') }, host));
  const manifests = all.filter(({ object }) => matchesSelector(selector, object.metadata.labels));
  if (manifests.length > 0 || (verb === 'delete' && all.length > 0)) return manifests;
  throw new KplanError('no-objects', `no objects passed to ${verb} in ${kustomization ?? files.join(', ')}`, {
    hint:
      all.length > 0
        ? 'None matches the selector.'
        : 'From a folder, kubectl reads .yaml, .yml and .json files; add -R for subfolders.',
  });
}
