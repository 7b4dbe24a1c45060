// The dry runs that stand for a step: its own request, or several others where that one cannot tell.
import type { Cluster, DryRunRequest, DryRunResult, ResourceType } from '../cluster/cluster.js';
import type { Step } from '../intent/step.js';
import { mapChildren, omit, type Json } from '../objects/json.js';
import { hasGeneratedName, withMetadata, withNamespace, type KubeObject } from '../objects/object.js';

/** A step that the cluster can be asked about. */
export type Sendable = Step & { readonly type: ResourceType };

function request(step: Sendable, verb: DryRunRequest['verb'], body: Json): DryRunRequest {
  const { type, ref, manager, fieldValidation } = step;
  return { type, namespace: ref.namespace, name: ref.name, verb, body, fieldManager: manager, fieldValidation };
}

function forCreation(object: KubeObject): KubeObject {
  return { ...object, metadata: omit(object.metadata, ['resourceVersion', ...(object.metadata.name ? [] : ['name'])]) };
}

export function replacement(step: Sendable, object: KubeObject): DryRunRequest {
  const resourceVersion = object.metadata.resourceVersion ?? step.live?.metadata.resourceVersion;
  return request(step, 'replace', resourceVersion ? withMetadata(object, { resourceVersion }) : object);
}

/** The very request that the tool will send. */
export function ownRequest(step: Sendable): DryRunRequest {
  const { write, submitted } = step;
  if ('patch' in write) return request(step, write.mechanism, write.patch);
  if (!submitted) throw new Error(`a ${write.mechanism} step has nothing to submit`);
  if (write.mechanism === 'apply') return { ...request(step, 'apply', submitted), force: write.force };
  return write.mechanism === 'replace' ? replacement(step, submitted) : request(step, 'create', forCreation(submitted));
}

const LONGEST_SAFE_NAME = 52;
/** Kinds whose names are not free to choose. */
const FIXED_NAMES = ['CustomResourceDefinition', 'APIService'];

export interface Substitute {
  /** Where to create it instead, for an object whose own namespace is yet to come. */
  readonly namespace?: string;
  /** Use another name, as the real one is taken. */
  readonly rename: boolean;
}

/** Dry-runs the creation of an object elsewhere or under another name, and reads the result as if it were not. */
export async function dryRunSubstitute(
  step: Sendable,
  substitute: Substitute,
  cluster: Cluster,
): Promise<DryRunResult> {
  const { ref, submitted, write } = step;
  if (!submitted) throw new Error('a substitute needs an object');
  const mark = `x${crypto.randomUUID().slice(0, 7)}`;
  const renames = substitute.rename && !hasGeneratedName(ref) && !FIXED_NAMES.includes(ref.kind);
  const name = renames
    ? ref.name.slice(0, Math.max(ref.name.length, LONGEST_SAFE_NAME) - mark.length) + mark
    : ref.name;
  const namespace = substitute.namespace ?? ref.namespace;
  const metadata = omit({ ...submitted.metadata, name }, [
    'resourceVersion',
    'uid',
    'creationTimestamp',
    'managedFields',
  ]);
  const result = await cluster.dryRun(
    ownRequest({
      ...step,
      ref: { ...ref, namespace, name },
      submitted: withNamespace({ ...submitted, metadata }, namespace),
      write:
        write.mechanism === 'apply' && name !== ref.name ? write : substitute.rename ? { mechanism: 'create' } : write,
    }),
  );
  const restore = (value: Json): Json =>
    typeof value === 'string' ? (renames ? value.replaceAll(name, ref.name) : value) : mapChildren(value, restore);
  if (result.accepted) return { ...result, object: withNamespace(restore(result.object) as KubeObject, ref.namespace) };
  return { accepted: false, status: { ...result.status, message: restore(result.status.message) as string } };
}
