// Flux's objects, and the ConfigMaps and Secrets that they read, as they will be once the merge has been reconciled.
import type { Cluster, ResourceType } from '../../../cluster/cluster.js';
import { CONFIG_MAPS, SECRETS } from '../../../cluster/well-known.js';
import { missingDependency } from '../../../gitops/failure.js';
import { KplanError } from '../../../objects/errors.js';
import { equal } from '../../../objects/json.js';
import { describeRef, refOf, type KubeObject } from '../../../objects/object.js';
import { secretsMadeBy } from '../../../rollout/secret-makers.js';
import { isFluxKind } from './kinds.js';

/** A kind, a namespace and a name. Among the kinds that Flux reads, no two groups share one. */
export interface Named {
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

/** `Kustomization flux-system/apps` */
export function idOf(named: Named | KubeObject): string {
  return describeRef(isKubeObject(named) ? refOf(named) : { apiVersion: '', ...named });
}

function isKubeObject(named: Named | KubeObject): named is KubeObject {
  return 'metadata' in named;
}

export interface Write {
  readonly before: KubeObject | null;
  /** Null for a deletion. */
  readonly after: KubeObject | null;
}

/** By id. */
export type Writes = ReadonlyMap<string, Write>;

export interface World {
  /** Of one of Flux's kinds. */
  all(kind: string): KubeObject[];
  /** The live ones that will have been deleted. */
  removed(kind: string): KubeObject[];
  find(named: Named): KubeObject | undefined;
  live(named: Named | KubeObject): KubeObject | undefined;
  /** Whether the merge adds it, removes it, or changes its spec or its data. */
  isMoved(named: Named | KubeObject): boolean;
  /** A ConfigMap or a Secret, now and then. */
  config(named: Named): Promise<Write>;
  /** The error for a ConfigMap or a Secret that will not be there. */
  lack(named: Named): KplanError;
}

const CONFIG_KINDS = ['ConfigMap', 'Secret'];

/** Whether a write to this object can change what Flux does next. */
export function isOfWorld(object: KubeObject): boolean {
  const isCore = object.apiVersion === 'v1' && [...CONFIG_KINDS, 'Namespace'].includes(object.kind);
  return isCore || isFluxKind(object) || secretsMadeBy(object).length > 0;
}

function substanceOf(object: KubeObject | null): KubeObject['spec'] {
  return object && [object.spec ?? null, object.data ?? null];
}

export function worldOf(live: ReadonlyMap<string, KubeObject>, writes: Writes, cluster: Cluster): World {
  const isGone = (object: KubeObject): boolean =>
    writes.get(idOf(object))?.after === null ||
    writes.get(idOf({ kind: 'Namespace', name: object.metadata.namespace ?? '' }))?.after === null;
  const planned = new Map([...live].filter(([, object]) => !isGone(object)));
  for (const [id, { after }] of writes) if (after && isFluxKind(after)) planned.set(id, after);
  return {
    all: (kind) => [...planned.values()].filter((object) => object.kind === kind),
    removed: (kind) => [...live].flatMap(([id, object]) => (object.kind === kind && !planned.has(id) ? [object] : [])),
    find: (named) => planned.get(idOf(named)),
    live: (named) => live.get(idOf(named)),
    isMoved(named) {
      const id = idOf(named);
      const write = writes.get(id);
      return write ? !equal(substanceOf(write.before), substanceOf(write.after)) : live.has(id) && !planned.has(id);
    },
    async config(named) {
      const write = writes.get(idOf(named));
      if (write) return write;
      const stored = await cluster.get(configType(named.kind), named);
      return { before: stored, after: stored };
    },
    lack(named) {
      const makes = ({ after }: Write): boolean =>
        after?.metadata.namespace === named.namespace && secretsMadeBy(after).includes(named.name);
      const maker = named.kind === 'Secret' ? [...writes.values()].find(makes)?.after : undefined;
      if (!maker) {
        return missingDependency(
          `it needs ${idOf(named)}, which will not be there`,
          'Add it, or mark the reference as optional.',
        );
      }
      return new KplanError('unknown-input', `it needs ${idOf(named)}, which ${idOf(maker)} has yet to make`, {
        hint: 'Merge that first, in a pull request of its own.',
      });
    },
  };
}

export function configType(kind: string): ResourceType {
  return kind === 'Secret' ? SECRETS : CONFIG_MAPS;
}
