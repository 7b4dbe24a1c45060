import type { Host } from '../../../host/host.js';
import { checked } from '../../../objects/checked.js';
import { KplanError } from '../../../objects/errors.js';
import { getIn, isList, isObject, omit, own, stringAt, type Json } from '../../../objects/json.js';
import { stringifyJson } from '../../../objects/json-text.js';
import type { Manifest } from '../../../objects/manifests.js';
import { describeRef, groupOf, refOf, type KubeObject } from '../../../objects/object.js';
import { parsePointer } from '../../../objects/path.js';
import { escapeRegExp } from '../../../objects/text.js';
import { parseYaml } from '../../../objects/yaml-read.js';
import { noteLeaves } from '../../../secrets/ledger.js';
import { isTarget } from '../../../sources/patch-target.js';
import { patchManifests } from '../../../sources/kustomize-patches.js';
import { HOOK, type RenderedObjects } from '../../../tools/helm/manifest.js';
import { patchSchema, type HelmChart, type Patch } from '../model/profile-schema.js';
import type { TemplateScope } from '../model/scope.js';
import { inAnyNamespace, readDataItems, type DataItem } from './references.js';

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
    readDataItems(patchesFrom.map(inAnyNamespace), scope),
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

const SOURCE = "the profile's patches";

interface ChartPatches {
  readonly patches: readonly Patch[];
  readonly strategy: HelmChart['options']['postRenderStrategy'];
}

/** On a chart, the patches are kustomize's alone. Hooks take part as Helm's `strategy` says. */
export async function patchChart(
  { manifests, hooks }: RenderedObjects,
  { patches, strategy }: ChartPatches,
  host: Host,
): Promise<RenderedObjects> {
  const patched = (some: readonly Manifest[]): Promise<readonly Manifest[]> =>
    patchManifests({ manifests: some, patches, source: SOURCE }, host);
  if (strategy !== 'combined' || patches.length === 0) {
    return { manifests: await patched(manifests), hooks: strategy === 'separate' ? await patched(hooks) : hooks };
  }
  const all = await patched([...manifests, ...hooks]);
  const isHook = ({ object }: Manifest): boolean => object.metadata.annotations?.[HOOK] !== undefined;
  return { manifests: all.filter((manifest) => !isHook(manifest)), hooks: all.filter(isHook) };
}

/** Sveltos patches these objects one at a time, and picks the patches for each by how it was before any. */
export function patchPolicies(
  manifests: readonly Manifest[],
  patches: readonly Patch[],
  host: Host,
): Promise<readonly Manifest[]> {
  const objects = manifests.map(({ object }) => object);
  const picked = patches.flatMap((patch): Patch[] => {
    const body = bodyOf(patch);
    if (!patch.target && isObject(body)) checkNamesAll(objects, body);
    if (!isList(body) || !body.some(isRemoval)) return [patch];
    return objects.filter((object) => isTarget(object, patch.target)).flatMap((object) => patchFor(object, body));
  });
  return patchManifests({ manifests, patches: picked, source: SOURCE }, host);
}

function isRemoval(operation: Json): boolean {
  return own(operation, 'op') === 'remove';
}

/** A patch with no target is tried on every object, and kustomize fails on the first that it does not name. */
function checkNamesAll(objects: readonly KubeObject[], body: Json): void {
  const other = objects.find(
    ({ kind, metadata }) => kind !== own(body, 'kind') || metadata.name !== stringAt(body, 'metadata', 'name'),
  );
  if (!other) return;
  const message = `${SOURCE}: one has no target, so Sveltos fails on ${describeRef(refOf(other))}, which it does not name`;
  throw new KplanError('kustomize-failed', message, { hint: 'Give the patch a target.' });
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
