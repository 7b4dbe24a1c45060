// An order in which the syncs succeed, if there is one: Argo CD tries each again. Pure.
import type { Intent, Step } from '../../../intent/step.js';
import { CRD, kindDefinedBy } from '../../../merge/definitions.js';
import { once } from '../../../objects/grouping.js';
import { groupKindOf } from '../../../objects/object.js';
import { leavesOf } from '../../../secrets/leaves.js';
import type { Unit } from '../model/scope.js';

/** What a unit does at once, or what of it waits. */
export interface Part {
  readonly unit: Unit;
  readonly intent: Intent;
}

/** The kinds that a pod may need, and refers to by name. */
const NEEDED_KINDS = [
  'ConfigMap',
  'Secret',
  'ServiceAccount',
  'PersistentVolumeClaim',
  'StorageClass',
  'PriorityClass',
  'RuntimeClass',
];

export function inOrder(parts: readonly Part[]): Part[] {
  // Only the first counts, since many Applications may each create one namespace.
  const firstProviders = new Map<string, Part>();
  for (const part of parts) {
    for (const name of part.intent.steps.flatMap(offersOf)) once(firstProviders, name, () => part);
  }
  const ordered: Part[] = [];
  const begun = new Set<Part>();
  const visit = (part: Part): void => {
    if (begun.has(part)) return;
    begun.add(part);
    for (const name of new Set(part.intent.steps.flatMap(needsOf))) {
      const provider = firstProviders.get(name);
      if (provider) visit(provider);
    }
    ordered.push(part);
  };
  [...parts.filter(({ unit }) => unit.isRemoved), ...parts].forEach(visit);
  return ordered;
}

function offersOf({ ref, submitted, live, write }: Step): string[] {
  if (!submitted || write.mechanism === 'none') return [];
  if (groupKindOf(ref) === CRD) return [`kind ${kindDefinedBy(submitted)}`];
  if (ref.kind === 'Namespace') return live ? [] : [`namespace ${ref.name}`];
  return NEEDED_KINDS.includes(ref.kind) ? [`name ${ref.namespace ?? ''}/${ref.name}`] : [];
}

function needsOf({ ref, submitted, wait }: Step): string[] {
  const mentioned = wait ? leavesOf(submitted?.spec).map(({ text }) => text) : [];
  const names = mentioned.flatMap((name) => [`name ${ref.namespace}/${name}`, `name /${name}`]);
  return [`kind ${groupKindOf(ref)}`, `namespace ${ref.namespace}`, ...names];
}
