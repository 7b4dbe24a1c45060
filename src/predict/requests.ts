// The dry runs that stand for a step: its own request, or several others where that one cannot tell.
import type { Cluster, DryRunRequest, DryRunResult, ResourceType } from '../cluster/cluster.js';
import type { Step } from '../intent/step.js';
import { mapStrings, omit, type Json } from '../objects/json.js';
import { hasGeneratedName, withMetadata, withNamespace, type KubeObject } from '../objects/object.js';

/** A step that the cluster can be asked about. */
export type Sendable = Step & { readonly type: ResourceType };

function request(step: Sendable, verb: DryRunRequest['verb'], body: Json): DryRunRequest {
  const { type, ref, manager } = step;
  // An apply refuses unknown fields at any level. All that validation adds is a second parse, to find keys given twice.
  const fieldValidation = verb === 'apply' ? 'Ignore' : step.fieldValidation;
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
  const renames = substitute.rename && !hasGeneratedName(ref) && !FIXED_NAMES.includes(ref.kind);
  const name = renames ? unusedName(ref.name) : ref.name;
  const namespace = substitute.namespace ?? ref.namespace;
  const metadata = omit({ ...submitted.metadata, name }, [
    'resourceVersion',
    'uid',
    'creationTimestamp',
    'managedFields',
  ]);
  // Under a name that is free, an apply creates too. Under the real one it would meet the object that is there.
  const keepsWrite = !substitute.rename || (renames && write.mechanism === 'apply');
  const result = await cluster.dryRun(
    ownRequest({
      ...step,
      ref: { ...ref, namespace, name },
      submitted: withNamespace({ ...submitted, metadata }, namespace),
      write: keepsWrite ? write : { mechanism: 'create' },
    }),
  );

  const withRealName = (text: string): string => (renames ? text.replaceAll(name, ref.name) : text);
  if (!result.accepted) {
    return { ...result, status: { ...result.status, message: withRealName(result.status.message) } };
  }
  return { ...result, object: withNamespace(mapStrings(result.object, withRealName), ref.namespace) };
}

/** No longer than the real name, unless that is short enough for any kind. */
function unusedName(name: string): string {
  const mark = `x${crypto.randomUUID().slice(0, 7)}`;
  return name.slice(0, Math.max(name.length, LONGEST_SAFE_NAME) - mark.length) + mark;
}
