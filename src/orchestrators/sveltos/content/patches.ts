import type { Host } from '../../../host/host.js';
import { checked } from '../../../objects/checked.js';
import { getIn, isList, isObject, omit, own, stringAt, type Json } from '../../../objects/json.js';
import { stringifyJson } from '../../../objects/json-text.js';
import type { Manifest } from '../../../objects/manifests.js';
import { groupOf, type KubeObject } from '../../../objects/object.js';
import { parsePointer } from '../../../objects/path.js';
import { escapeRegExp } from '../../../objects/text.js';
import { parseYaml } from '../../../objects/yaml-read.js';
import { noteLeaves } from '../../../secrets/ledger.js';
import { patchManifests } from '../../../sources/kustomize-patches.js';
import { patchSchema, type Patch } from '../model/profile-schema.js';
import type { TemplateScope } from '../model/scope.js';
import { isTarget } from './patch-target.js';
import { readDataItems, type DataItem } from './references.js';

/** Inline patches, then templated `patchesFrom`, then plain ones. */
export async function readPatches(scope: TemplateScope): Promise<Patch[]> {
  const { patches, patchesFrom } = scope.profile.spec;
  const [inline, { plain, templated }] = await Promise.all([
    Promise.all(
      patches.map(async (item, index) => ({
        ...item,
        patch: await scope.instantiate(item.patch, `patches[${index}]`),
      })),
    ),
    readDataItems(patchesFrom, scope),
  ]);
  const patchIn = ({ text, source, secret }: DataItem): Patch => {
    const patch = checked(patchSchema, parseYaml(text, source), { code: 'invalid-reference', where: source });
    if (secret) noteLeaves(scope.secrets, contentOf(patch));
    return patch;
  };
  const all = [...inline, ...templated.map(patchIn), ...plain.map(patchIn)];
  // A patch that was made from a Secret is in the ledger as one text, but reaches objects value by value.
  for (const patch of all) if (scope.secrets.texts.has(patch.patch)) noteLeaves(scope.secrets, contentOf(patch));
  return all;
}

/** What a patch writes, as opposed to what says where. */
function contentOf(patch: Patch): Json {
  const body = bodyOf(patch);
  if (isList(body)) return body.map((operation) => own(operation, 'value') ?? null);
  if (!isObject(body)) return body;
  return {
    ...omit(body, ['apiVersion', 'kind']),
    metadata: isObject(body.metadata) ? omit(body.metadata, ['name', 'namespace']) : null,
  };
}

function bodyOf({ patch }: Patch): Json {
  return parseYaml(patch, 'a patch');
}

/** Runs kustomize, in as few builds as the patches allow. */
export async function applyPatches(
  manifests: readonly Manifest[],
  patches: readonly Patch[],
  host: Host,
): Promise<readonly Manifest[]> {
  const build = (objects: readonly Manifest[], batch: readonly Patch[]): Promise<readonly Manifest[]> =>
    patchManifests({ manifests: objects, patches: batch, source: "the profile's patches" }, host);
  let current = manifests;
  let waiting: Patch[] = [];
  for (const patch of patches) {
    const body = bodyOf(patch);
    if (isList(body) && body.some(isRemoval)) {
      // What there is to remove depends on the patches before this one.
      current = await build(current, waiting);
      waiting = current
        .filter(({ object }) => isTarget(object, patch.target))
        .flatMap(({ object }) => patchFor(object, body));
    } else if (patch.target || !isObject(body) || current.some(({ object }) => isNamedBy(object, body))) {
      waiting.push(patch);
    }
  }
  return build(current, waiting);
}

function isRemoval(operation: Json): boolean {
  return own(operation, 'op') === 'remove';
}

/** A profile's patches apply to each of its charts and references, so one with no target need not match in each. */
function isNamedBy({ kind, metadata }: KubeObject, body: Json): boolean {
  return kind === own(body, 'kind') && metadata.name === stringAt(body, 'metadata', 'name');
}

/** Sveltos skips a `remove` of what is not there, where kustomize would fail. */
function patchFor(object: KubeObject, operations: readonly Json[]): Patch[] {
  const kept = operations.filter(
    (operation) =>
      !isRemoval(operation) || getIn(object, parsePointer(stringAt(operation, 'path') ?? '')) !== undefined,
  );
  const { name, namespace = '' } = object.metadata;
  const target = { group: groupOf(object.apiVersion), kind: object.kind, name: escapeRegExp(name), namespace };
  return kept.length > 0 ? [{ patch: stringifyJson(kept), target }] : [];
}
