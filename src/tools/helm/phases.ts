// Puts the parts of one Helm operation in order: set-up, record, hooks, objects, hooks.
import type { ResourceType } from '../../cluster/cluster.js';
import type { Step } from '../../intent/step.js';
import { keyOf, refOf, type KubeObject } from '../../objects/object.js';
import { problemOf } from '../../plan/problems.js';
import { baseStep, creation } from './decide.js';
import type { WriteMethod } from './method.js';
import type { ReleaseObject } from './observe.js';
import { RECORD_TYPE } from './record.js';

/** Helm writes its record first. An empty one meets the same missing namespace, quota and admission. */
export function recordStep(type: ResourceType, revision: number, method: WriteMethod): Step {
  const { name, namespace } = method.release;
  const labels = { owner: 'helm', name, status: 'pending-upgrade', version: String(revision) };
  const object: KubeObject = {
    apiVersion: 'v1',
    kind: type.kind,
    metadata: { name: `sh.helm.release.v1.${name}.v${revision}`, namespace, labels },
    ...(type.kind === 'Secret' && { type: RECORD_TYPE }),
    data: { release: '' },
  };
  const step = baseStep({ object, ref: refOf(object), type, live: null, source: 'the release record' }, method);
  return {
    ...step,
    desired: object,
    submitted: object,
    write: { mechanism: 'create' },
    onFailure: 'stop',
    isBookkeeping: true,
  };
}

/** For `crds/` and `--create-namespace`. A POST lets what exists be; a server-side apply changes it. */
export function setUpStep(item: ReleaseObject, setUp: NonNullable<Step['setUp']>, method: WriteMethod): Step {
  const step = {
    ...baseStep(item, method),
    desired: item.object,
    submitted: item.object,
    onFailure: 'stop',
    setUp,
  } as const;
  const force = setUp === 'definition' && method.forceConflicts;
  if (!item.live) return { ...step, ...creation(method, force) };
  // With no record of these, `source` mode has nothing to compare an existing one with.
  return { ...step, previous: item.object, ...(method.serverSide && creation(method, force)) };
}

/**
 * `--create-namespace` with a chart that holds that namespace too. Helm takes it for absent, and writes it twice: a
 * second apply has the last word, and a second POST fails.
 */
export function reconciled(namespaces: readonly Step[], objects: readonly Step[]): [readonly Step[], readonly Step[]] {
  const twin = objects.find(
    ({ ref, submitted }) => submitted && namespaces.some((namespace) => keyOf(namespace.ref) === keyOf(ref)),
  );
  if (!twin || (twin.live && twin.write.mechanism !== 'apply')) return [namespaces, objects];
  if (twin.write.mechanism === 'apply') return [namespaces.map((step) => ({ ...step, isBookkeeping: true })), objects];
  const problem = problemOf('already-exists', '--create-namespace will have created it by then', {
    object: twin.ref,
    hint: 'Take the Namespace out of the chart.',
  });
  const refused: Step = { ...twin, write: { mechanism: 'refuse', problem } };
  return [namespaces, objects.map((step) => (step === twin ? refused : step))];
}
