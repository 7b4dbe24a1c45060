// An Application's objects, each with its live twin.
import type { Cluster, ResourceType, TypeSchema } from '../../../cluster/cluster.js';
import { distinct, duplicateWarnings, readLive, resolveManifest } from '../../../intent/resolve.js';
import { getIn, listAt, stringAt } from '../../../objects/json.js';
import {
  groupOf,
  isTerminating,
  keyOf,
  keyOfObject,
  refOf,
  type KubeObject,
  type Ref,
} from '../../../objects/object.js';
import type { Problem } from '../../../plan/types.js';
import { idOf } from '../model/kinds.js';
import type { Scope } from '../model/scope.js';
import { applicationSpecOf } from '../model/specs.js';
import { instanceOf, marked, ownerOf } from '../model/tracking.js';
import type { RenderedManifest } from '../sources/manifests.js';
import { isHook, isSkipped, phasesOf } from './phases.js';

export interface Wanted {
  readonly ref: Ref;
  readonly type: ResourceType | undefined;
  readonly source: string;
  /** With Argo CD's mark. */
  readonly object: KubeObject;
  readonly unknown: readonly string[];
  readonly live: KubeObject | null;
  readonly schema: TypeSchema | undefined;
  /** The Application's status lists it. */
  readonly isListed: boolean;
}

/** A live object that is the Application's, and in none of its manifests. */
export interface Extra {
  readonly ref: Ref;
  readonly type: ResourceType;
  readonly live: KubeObject;
  /** It was so before the merge. */
  readonly wasExtra: boolean;
}

export interface Observation {
  readonly objects: readonly Wanted[];
  readonly hooks: readonly Wanted[];
  readonly extras: readonly Extra[];
  readonly problems: readonly Problem[];
}

/** An Application, and the cluster that it deploys to. */
export interface Site {
  readonly application: KubeObject;
  readonly cluster: Cluster;
  readonly server: string;
}

/** What the live Application's status lists. Argo CD keeps no other inventory, and derives this one from its marks. */
export function listedBy(live: KubeObject | undefined): { readonly ref: Ref; readonly wasExtra: boolean }[] {
  return listAt(live, 'status', 'resources').map((entry) => {
    const text = (key: string): string => stringAt(entry, key) ?? '';
    const ref = {
      apiVersion: [text('group'), text('version')].filter(Boolean).join('/'),
      kind: text('kind'),
      ...(text('namespace') && { namespace: text('namespace') }),
      name: text('name'),
    };
    return { ref, wasExtra: getIn(entry, ['requiresPruning']) === true };
  });
}

export async function observeObjects(
  manifests: readonly RenderedManifest[],
  site: Site,
  scope: Scope,
): Promise<Observation> {
  const { application, cluster, server } = site;
  const { settings } = scope;
  const { namespace } = applicationSpecOf(application).destination;
  const instance = instanceOf(application, settings);
  const discovery = await cluster.discover();
  const resolved = manifests
    .filter(({ object }) => !settings.isExcluded(object, server))
    .map((manifest) => ({ ...manifest, ...resolveManifest(manifest, discovery, namespace) }));
  const wanted = distinct(resolved).filter(({ object }) => !isSkipped(object));
  const named = new Set(resolved.map(({ ref }) => keyOf(ref)));
  const listed = listedBy(scope.live.get(idOf(application)));
  const known = new Set(listed.map(({ ref }) => keyOf(ref)));
  const others = listed.flatMap(({ ref, wasExtra }) => {
    if (named.has(keyOf(ref))) return [];
    const type = discovery.find(ref) ?? discovery.preferred(groupOf(ref.apiVersion), ref.kind);
    return type ? [{ ref, type, wasExtra }] : [];
  });
  // Without a namespace, the read would go to the context's.
  const readable = wanted.map(({ ref, type }) => ({
    ref,
    type: type?.namespaced && !ref.namespace ? undefined : type,
  }));
  const [lives, schemas] = await Promise.all([
    readLive([...readable, ...others], cluster),
    Promise.all(wanted.map(async ({ type }) => type && cluster.schemaOf(type))),
  ]);
  const all = wanted.map(({ ref, type, source, object, unknown }, index): Wanted => ({
    ref,
    type,
    source,
    object: marked(object, instance, namespace, settings.tracking),
    unknown,
    live: lives[index] ?? null,
    schema: schemas[index],
    isListed: known.has(keyOf(ref)),
  }));
  const isOwn = (live: KubeObject): boolean =>
    !named.has(keyOfObject(live)) &&
    ownerOf(live, settings.tracking) === instance &&
    listAt(live, 'metadata', 'ownerReferences').length === 0 &&
    !isHook(live) &&
    !isTerminating(live);
  return {
    objects: all.filter(({ object }) => !isHook(object)),
    hooks: all.filter(({ object }) => isHook(object) && phasesOf(object).length > 0),
    extras: others.flatMap((other, index) => {
      const live = lives[wanted.length + index];
      return live && isOwn(live) ? [{ ...other, ref: refOf(live), live }] : [];
    }),
    problems: duplicateWarnings(resolved.filter(({ object }) => !isHook(object))),
  };
}
