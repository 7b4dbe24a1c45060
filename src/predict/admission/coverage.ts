// Which requests a webhook or an admission policy covers. Pure.
import { hasCode } from '../../objects/errors.js';
import { isEmpty, listAt, objectAt, own, stringAt, type Json } from '../../objects/json.js';
import { groupOf, refOf, type KubeObject, type Ref, type StringMap } from '../../objects/object.js';
import { matchesSelector, selectorFrom } from '../../objects/selector.js';

export const ADMISSION = 'admissionregistration.k8s.io';

/** One webhook, or one policy. */
export interface Guard {
  /** As the server's refusals give it. */
  readonly name: string;
  /** The object that holds it. */
  readonly ref: Ref;
  readonly mutates: boolean;
  /** All that decides what it does. */
  readonly settings: Json;
  readonly rules: readonly Json[];
  readonly exclusions: readonly Json[];
  readonly namespaceSelector: Json | undefined;
  readonly objectSelector: Json | undefined;
}

export interface AdmissionRequest {
  readonly operations: readonly ('CREATE' | 'UPDATE' | 'DELETE')[];
  readonly ref: Ref;
  /** Undefined for a kind that is not served yet. */
  readonly resource: string | undefined;
  /** The old object and the new. An object selector may match either. */
  readonly objects: readonly KubeObject[];
  /** Undefined where they are not known, or there is no namespace. */
  readonly namespaceLabels: StringMap | undefined;
}

export function guardsIn(object: KubeObject | null): Guard[] {
  if (!object) return [];
  const guard = (name: string, settings: Json, match: Json | undefined, field: string): Guard => ({
    name,
    ref: refOf(object),
    mutates: object.kind.startsWith('Mutating'),
    settings,
    rules: listAt(match, field),
    exclusions: listAt(match, 'excludeResourceRules'),
    namespaceSelector: own(match, 'namespaceSelector'),
    objectSelector: own(match, 'objectSelector'),
  });
  const spec = objectAt(object, 'spec');
  if (spec.matchConstraints) return [guard(object.metadata.name, spec, spec.matchConstraints, 'resourceRules')];
  return listAt(object, 'webhooks').map((webhook) => guard(stringAt(webhook, 'name') ?? '', webhook, webhook, 'rules'));
}

/** Conditions in CEL are taken to match. */
export function covers(guard: Guard, request: AdmissionRequest): boolean {
  const { ref, objects, namespaceLabels } = request;
  // No webhook can guard the configurations of webhooks.
  if (groupOf(ref.apiVersion) === ADMISSION) return false;
  const isMatch = (rule: Json): boolean => matchesRule(rule, request);
  return (
    guard.rules.some(isMatch) &&
    !guard.exclusions.some(isMatch) &&
    objects.some(({ metadata }) => selects(guard.objectSelector, metadata.labels)) &&
    (!namespaceLabels || selects(guard.namespaceSelector, namespaceLabels))
  );
}

function matchesRule(rule: Json, { operations, ref, resource }: AdmissionRequest): boolean {
  const lists = (field: string, word: string | undefined): boolean =>
    listAt(rule, field).some((item) => item === word || word === undefined || item === '*' || item === '*/*');
  const scope = stringAt(rule, 'scope') ?? '*';
  return (
    operations.some((operation) => lists('operations', operation)) &&
    lists('apiGroups', groupOf(ref.apiVersion)) &&
    lists('resources', resource) &&
    (isEmpty(listAt(rule, 'resourceNames')) || lists('resourceNames', ref.name)) &&
    (scope === '*' || (scope === 'Namespaced') === (ref.namespace !== undefined))
  );
}

function selects(selector: Json | undefined, labels: StringMap | undefined): boolean {
  try {
    return matchesSelector(selectorFrom(selector), labels);
  } catch (error) {
    // The server refuses such a configuration, and the plan says so there.
    if (hasCode(error, 'invalid-selector')) return false;
    throw error;
  }
}
