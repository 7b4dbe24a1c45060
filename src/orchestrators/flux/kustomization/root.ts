// The kustomization that Flux builds: the folder's own or a generated one, with the spec edited into it. Pure.
import path from 'node:path';
import { buildFailure } from '../../../gitops/failure.js';
import { documentsOf, kustomizationIn, type Root } from '../../../gitops/kustomization-files.js';
import { entriesIn, type Tree } from '../../../gitops/tree.js';
import { isObject, listAt, omit, own, type Json, type JsonObject } from '../../../objects/json.js';
import { pathWithin } from '../../../sources/archive.js';
import type { KustomizationSpec } from '../model/specs.js';

export interface EditedRoot extends Root {
  /** Whether it was generated, so that any file that comes or goes under the folder can change it. */
  readonly isGenerated: boolean;
}

export function folderOf({ path: written }: KustomizationSpec): string {
  // Flux keeps a path within the source, whatever it says.
  return pathWithin(path.posix.normalize(`/${written}`).slice(1)) ?? '.';
}

/** `mergesImages` is so from Flux 2.9.4 on. */
export function rootOf(tree: Tree, spec: KustomizationSpec, mergesImages: boolean): EditedRoot {
  const folder = folderOf(spec);
  if (!entriesIn(tree, folder)) {
    throw buildFailure(
      `its path ${spec.path} is not in the source`,
      'Correct the path, or see that .sourceignore keeps it.',
    );
  }
  const file = kustomizationIn(tree, folder);
  const written = file
    ? documentsOf(tree.read(file))[0]
    : { resources: resourcesUnder(tree, folder).map((name) => `./${path.posix.relative(folder, name)}`) };
  if (!isObject(written)) throw buildFailure(`${file} is not a kustomization`, 'It must be a YAML map.');
  const components = spec.components.filter(
    (one) => !spec.ignoreMissingComponents || entriesIn(tree, pathWithin(one, folder) ?? ''),
  );
  const added = (field: string, items: readonly Json[]): JsonObject =>
    items.length > 0 ? { [field]: [...listAt(written, field), ...items] } : {};
  const isEmpty = listAt(written, 'resources').length === 0;
  const kustomization = {
    ...written,
    ...(isEmpty && { buildMetadata: ['originAnnotations'] }),
    ...(spec.targetNamespace && { namespace: spec.targetNamespace }),
    ...(spec.namePrefix && { namePrefix: spec.namePrefix }),
    ...(spec.nameSuffix && { nameSuffix: spec.nameSuffix }),
    ...(spec.buildMetadata.length > 0 && { buildMetadata: spec.buildMetadata }),
    ...added('patches', spec.patches as readonly Json[]),
    ...added('components', components),
    ...(spec.images.length > 0 && { images: withImages(listAt(written, 'images'), spec.images, mergesImages) }),
  };
  return { folder, kustomization, isGenerated: !file };
}

/** A folder with a kustomization of its own is one resource. */
function resourcesUnder(tree: Tree, folder: string): string[] {
  return (entriesIn(tree, folder) ?? []).flatMap((entry) => {
    if (tree.names.has(entry)) return /\.ya?ml$/.test(entry) ? [entry] : [];
    return kustomizationIn(tree, entry) ? [entry] : resourcesUnder(tree, entry);
  });
}

function withImages(written: readonly Json[], overrides: readonly JsonObject[], merges: boolean): Json[] {
  const images = [...written];
  for (const override of overrides) {
    const index = images.findIndex((image) => own(image, 'name') === override.name);
    const old = images[index];
    // A tag and a digest are one setting.
    const replaced = override.newTag || override.digest ? ['newTag', 'digest'] : [];
    if (index < 0) images.push(override);
    else images[index] = merges && isObject(old) ? { ...omit(old, replaced), ...override } : override;
  }
  return images;
}
