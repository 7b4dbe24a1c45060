// Argo CD's objects, as they will be once the merge has been synced. Pure.
import { equal, stringAt, type Json } from '../../../objects/json.js';
import { describeRef, type KubeObject } from '../../../objects/object.js';
import { isSecret } from '../../../objects/secret.js';
import { matchesAnyNamespace } from './glob.js';
import { compareOptionsOf, idOf, isArgoKind, SECRET_TYPE } from './kinds.js';
import { registrationsIn, termsAt, type Registration } from './registrations.js';
import type { Settings } from './settings.js';

/** By id. Null for a deletion. */
export type Writes = ReadonlyMap<string, KubeObject | null>;

export interface World {
  /** Those that this Argo CD acts on. */
  all(kind: string): KubeObject[];
  /** The live ones that will have been deleted. */
  removed(kind: string): KubeObject[];
  project(name: string): KubeObject | undefined;
  /** Whether the merge adds it, removes it, or changes what it says. */
  isMoved(object: KubeObject): boolean;
  isProjectMoved(name: string): boolean;
  /** What the clusters' Secrets will say of an Application's destination. */
  termsFor(application: KubeObject): Json;
  isClusterMoved(application: KubeObject): boolean;
}

/** Whether a write to this object can change what Argo CD does next. */
export function isOfWorld(object: KubeObject, { namespace }: Settings): boolean {
  const { metadata } = object;
  const isOwnSecret = isSecret(object) && metadata.namespace === namespace && !!metadata.labels?.[SECRET_TYPE];
  return isOwnSecret || isArgoKind(object) || (object.apiVersion === 'v1' && object.kind === 'Namespace');
}

/** The parts of an object that decide what Argo CD does with it. */
export function substanceOf(object: KubeObject | null | undefined): Json {
  if (!object) return null;
  const { spec = null, data = null, metadata } = object;
  return isSecret(object)
    ? [data, metadata.labels ?? {}, metadata.annotations ?? {}]
    : [spec, compareOptionsOf(object)];
}

export function worldOf(live: ReadonlyMap<string, KubeObject>, writes: Writes, settings: Settings): World {
  const planned = new Map<string, KubeObject>();
  for (const [id, object] of new Map([...live, ...writes])) {
    if (object && writes.get(`Namespace ${object.metadata.namespace}`) !== null) planned.set(id, object);
  }
  const watched = [settings.namespace, ...settings.applicationNamespaces];
  const isWatched = (object: KubeObject): boolean =>
    matchesAnyNamespace(watched, object.metadata.namespace ?? '') ||
    stringAt(live.get(idOf(object)), 'status', 'controllerNamespace') === settings.namespace;
  const ofKind = (objects: Iterable<KubeObject>, kind: string): KubeObject[] =>
    [...objects].filter((object) => object.kind === kind && isWatched(object));
  const isMoved = (id: string): boolean =>
    live.get(id) !== planned.get(id) && !equal(substanceOf(live.get(id)), substanceOf(planned.get(id)));
  const projectId = (name: string): string =>
    describeRef({ apiVersion: '', kind: 'AppProject', namespace: settings.namespace, name });
  const registered = { live: registrationsIn(live.values()), planned: registrationsIn(planned.values()) };
  const termsFor = (application: KubeObject, registrations: readonly Registration[]): Json => {
    const [name = '', server = ''] = ['name', 'server'].map((key) => stringAt(application, 'spec', 'destination', key));
    return termsAt({ name, server }, registrations);
  };
  return {
    all: (kind) => ofKind(planned.values(), kind),
    removed: (kind) => ofKind(live.values(), kind).filter((object) => !planned.has(idOf(object))),
    project: (name) => planned.get(projectId(name)),
    isMoved: (object) => isMoved(idOf(object)),
    isProjectMoved: (name) => isMoved(projectId(name)),
    termsFor: (application) => termsFor(application, registered.planned),
    isClusterMoved: (application) =>
      !equal(termsFor(application, registered.live), termsFor(application, registered.planned)),
  };
}
