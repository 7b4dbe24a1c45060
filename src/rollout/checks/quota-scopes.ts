// Which pods a quota counts, and what it wants them to state.
import { getIn, isEmpty, listAt, objectAt, own, stringAt, type Json, type JsonObject } from '../../objects/json.js';
import type { KubeObject } from '../../objects/object.js';
import { matchesSelector, requirementsOf } from '../../objects/selector.js';
import { containersOf } from '../workload.js';

/** A scope that is not known here is taken to leave the pod out. */
export function covers(quota: KubeObject, spec: JsonObject): boolean {
  const plain = listAt(quota, 'spec', 'scopes').map((scopeName) => ({ scopeName, operator: 'Exists' }));
  return [...plain, ...listAt(quota, 'spec', 'scopeSelector', 'matchExpressions')].every((scope) => isIn(scope, spec));
}

function isIn(scope: Json, spec: JsonObject): boolean {
  const hasDeadline = own(spec, 'activeDeadlineSeconds') !== undefined;
  const asksForAnything = containersOf(spec).some(({ fields }) =>
    ['requests', 'limits'].some((side) => !isEmpty(objectAt(fields, 'resources', side))),
  );
  switch (own(scope, 'scopeName')) {
    case 'Terminating':
      return hasDeadline;
    case 'NotTerminating':
      return !hasDeadline;
    case 'BestEffort':
      return !asksForAnything;
    case 'NotBestEffort':
      return asksForAnything;
    case 'PriorityClass': {
      const name = stringAt(spec, 'priorityClassName');
      const expression = { key: 'class', operator: own(scope, 'operator'), values: own(scope, 'values') };
      return matchesSelector(requirementsOf({ matchExpressions: [expression] }), name ? { class: name } : {});
    }
    default:
      return false;
  }
}

/** The amounts that the quota limits, and that some container leaves unsaid. The server asks this of CPU and memory only. */
export function unspecified(quota: KubeObject, spec: JsonObject): string[] {
  if (own(spec, 'resources')) return [];
  return Object.keys(objectAt(quota, 'spec', 'hard')).filter((name) => {
    const [, side = 'requests', resource] = /^(?:(requests|limits)\.)?(cpu|memory)$/.exec(name) ?? [];
    return (
      resource && containersOf(spec).some(({ fields }) => getIn(fields, ['resources', side, resource]) === undefined)
    );
  });
}
