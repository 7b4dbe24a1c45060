// What the plan of each case must say, beyond being true: its problems, causes, drift, effects and hooks.
import { expect } from 'vitest';

const MAIN = 'spec.template.spec.containers[name=main]';
const conflict = (path) => ({ problems: [`error field-conflict ${path}`] });

/** By case, or by "case helm". A case that lists no problems must have none. */
const FINDINGS = {
  'admission-mutates': { causes: { 'spec.replicas': 'server' } },
  'admission-policy-denies': { problems: ['error admission-denied'], says: 'debug mode is not allowed' },
  'adoption-refused 3': { problems: ['error ownership'] },
  'adoption-refused 4': { problems: ['error field-conflict data.mode', 'error ownership'] },
  'base-app-clean': { effects: ['restarts-pods'], causes: { [`${MAIN}.env[name=COUNT].value`]: 'edit' } },
  'base-app-drifted 3': {
    causes: {
      [`${MAIN}.readinessProbe`]: 'drift-reverted',
      [`${MAIN}.lifecycle.preStop.exec.command[2]`]: 'drift-reverted',
    },
    says: 'kubectl-patch',
  },
  'base-app-drifted 4': conflict(`${MAIN}.lifecycle.preStop.exec.command`),
  'crds-dir-retired-api-version': { problems: ['error missing-kind'] },
  'crds-dir-not-upgraded 3': { problems: ['warning crds-not-upgraded', 'warning unknown-field-dropped spec.colour'] },
  'crds-dir-not-upgraded 4': { problems: ['error unknown-field spec.colour', 'warning crds-not-upgraded'] },
  'custom-resource-drift 3': { drift: ['spec.size kubectl-patch'] },
  'custom-resource-drift 4': conflict('spec.size'),
  'env-reordered': { effects: ['restarts-pods'] },
  'first-install-crd-and-cr': { evidence: { Widget: 'local' } },
  'first-install-defaults': { effects: ['exposes-service'] },
  'first-install-new-namespace': { evidence: { Namespace: 'server', ConfigMap: 'emulated' } },
  'force-conflicts': { effects: ['restarts-pods', 'scales-down'], causes: { 'spec.replicas': 'drift-reverted' } },
  'force-replace-service 4': { problems: ['error incompatible-flags'] },
  'helm3-release-moves-server-side': { evidence: { Deployment: 'emulated' } },
  'hooks-by-event': { hooks: true },
  'hpa-replicas-pinned 3': { causes: { 'spec.replicas': 'drift-reverted' }, says: 'kube-controller-manager' },
  'hpa-replicas-pinned 4': conflict('spec.replicas'),
  'immutable-selector-half-applied': { problems: ['error immutable-field spec.selector'] },
  'kubectl-client-side-drift': {
    drift: ['metadata.labels.team kubectl-label'],
    causes: { 'spec.replicas': 'drift-reverted' },
  },
  'kubectl-replace': { causes: { 'metadata.labels.team': 'drift-reverted' } },
  'kubectl-server-side-conflict': conflict('data.mode'),
  'last-release-pending': { problems: ['error operation-in-progress'] },
  'port-tcp-plus-udp 3': { problems: ['warning edit-has-no-effect spec.ports[name=dns-udp]'] },
  'quota-exceeded-together': { problems: ['error quota-exceeded'] },
  'random-password-rotates': {
    problems: ['warning random-value data.password'],
    causes: { 'data.password': 'unknown' },
  },
  'secret-stringdata-key-removed': { problems: ['warning secret-key-stays data.legacy'] },
  'statefulset-claim-label': {
    problems: ['error immutable-field spec.volumeClaimTemplates[0].metadata.labels.chart'],
  },
};

export function expectFindings({ target, changes, text }, name, helm) {
  const {
    problems = [],
    causes = {},
    evidence = {},
    drift,
    effects,
    hooks,
    says = '',
  } = FINDINGS[`${name} ${helm}`] ?? FINDINGS[name] ?? {};
  const fields = changes.flatMap((change) => change.fields);
  expect(
    target.problems.map(({ severity, code, path }) => [severity, code, path ?? []].flat().join(' ')).sort(),
  ).toEqual(problems);
  expect(Object.fromEntries(fields.map(({ path, cause }) => [path, cause]))).toMatchObject(causes);
  expect(Object.fromEntries(changes.map((change) => [change.kind, change.evidence]))).toMatchObject(evidence);
  if (drift) {
    expect(target.drift.flatMap((object) => object.fields.map(({ path, manager }) => `${path} ${manager}`))).toEqual(
      drift,
    );
  }
  if (effects) expect(changes.flatMap((change) => change.effects).sort()).toEqual(effects);
  expect(target.hooks.length > 0).toBe(hooks ?? false);
  expect(text).toContain(says);
}
