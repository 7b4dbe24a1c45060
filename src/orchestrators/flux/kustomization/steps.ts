// What kustomize-controller sends for each object. Pure.
import type { Decision, Step } from '../../../intent/step.js';
import { managedFieldsOf, readOwners } from '../../../merge/ownership.js';
import { getIn, removeIn, setIn } from '../../../objects/json.js';
import type { KubeObject, Ref } from '../../../objects/object.js';
import { parsePointer } from '../../../objects/path.js';
import { problemOf } from '../../../plan/problems.js';
import type { Problem } from '../../../plan/types.js';
import { isTarget } from '../../../sources/patch-target.js';
import { flagValues, type Controller } from '../model/installation.js';
import { hasMark, KUSTOMIZE } from '../model/kinds.js';
import type { IgnoreRules, KustomizationSpec } from '../model/specs.js';
import { isLeftAlone, MANAGER } from './inventory.js';

/** What Flux's own programs set on its objects is no edit by hand. */
const ALLIED_MANAGERS = ['flux', 'gotk-kustomize-controller', 'helm-controller', 'source-controller'];
const CLEANED_UP = ['kubectl', 'before-first-apply', MANAGER];

export interface Applied extends Pick<Step, 'ref' | 'type' | 'live'> {
  readonly desired: KubeObject;
}

export function applyStep(applied: Applied, spec: KustomizationSpec, controller: Controller): Step {
  const { desired, ref, type } = applied;
  const isMarked = (live: KubeObject | null, key: string, value: string): boolean =>
    [desired, live].some((object) => hasMark(object, `${KUSTOMIZE}/${key}`, value));
  const prefixes = [...CLEANED_UP, ...flagValues(controller, 'override-manager')];
  const decideOver = (live: KubeObject | null): Decision => {
    if (type?.namespaced && !ref.namespace) return { write: { mechanism: 'refuse', problem: lacksNamespace(ref) } };
    if (isLeftAlone(live) || (live && hasMark(desired, `${KUSTOMIZE}/ssa`, 'IfNotPresent'))) {
      return { write: { mechanism: 'none' } };
    }
    const managers = readOwners(managedFieldsOf(live)).map(({ manager }) => manager);
    const adopts = isMarked(live, 'ssa', 'Merge')
      ? []
      : managers.filter((name) => prefixes.some((prefix) => name.startsWith(prefix)));
    return {
      write: { mechanism: 'apply', force: true, adopts, adoptsApplied: true },
      submitted: withIgnoredAsLive(desired, live, spec.ignore),
      recreateIfInvalid: spec.force || isMarked(live, 'force', 'enabled') || undefined,
    };
  };
  return {
    ...applied,
    previous: null,
    submitted: desired,
    ...decideOver(applied.live),
    decideOver,
    manager: MANAGER,
    alliedManagers: ALLIED_MANAGERS,
    fieldValidation: 'Strict',
    onFailure: 'continue',
  };
}

export function lacksNamespace(ref: Ref): Problem {
  return problemOf('invalid-object', 'it names no namespace, and Flux has no default one', {
    object: ref,
    hint: "Give it one, or set the Kustomization's targetNamespace.",
  });
}

export function withIgnoredAsLive(desired: KubeObject, live: KubeObject | null, rules: IgnoreRules): KubeObject {
  const places = rules
    .filter(({ target }) => live && isTarget(desired, target))
    .flatMap(({ paths }) => paths.map(parsePointer));
  return places.reduce((object, keys) => {
    const value = getIn(live, keys);
    if (keys.length === 0 || getIn(object, keys) === undefined) return object;
    return value === undefined ? removeIn(object, keys) : setIn(object, keys, value);
  }, desired);
}
