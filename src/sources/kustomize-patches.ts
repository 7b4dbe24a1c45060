import type { Host } from '../host/host.js';
import type { Json } from '../objects/json.js';
import type { Manifest } from '../objects/manifests.js';
import { keyOfObject } from '../objects/object.js';
import { toYaml } from '../objects/yaml-write.js';
import { buildFiles } from './kustomize-archive.js';

/** An item of a kustomization's `patches`. */
export interface KustomizePatch {
  /** A strategic merge patch or a JSON patch, as text. */
  readonly patch: string;
  readonly target?: Readonly<Record<string, string | undefined>>;
}

export interface Patching {
  readonly manifests: readonly Manifest[];
  readonly patches: readonly KustomizePatch[];
  readonly images?: readonly Json[];
  /** Names the patches in errors, and is the source of an object that they rename. */
  readonly source: string;
}

/** Has kustomize apply patches to manifests. Their order stays. */
export async function patchManifests(
  { manifests, patches, images = [], source }: Patching,
  host: Host,
): Promise<readonly Manifest[]> {
  if (patches.length + images.length === 0 || manifests.length === 0) return manifests;
  const kustomization = { resources: ['objects.yaml'], patches, images, sortOptions: { order: 'fifo' } };
  const files = new Map([
    ['kustomization.yaml', Buffer.from(JSON.stringify(kustomization))],
    ['objects.yaml', Buffer.from(manifests.map(({ object }) => toYaml(object)).join('---\n'))],
  ]);
  const sources = new Map(manifests.map((manifest) => [keyOfObject(manifest.object), manifest.source]));
  const built = await buildFiles({ files, folder: '.', source }, host);
  return built.map(({ object }) => ({ object, source: sources.get(keyOfObject(object)) ?? source }));
}
