// What the plan of each case must say, beyond being true: its problems, causes, drift, effects and hooks.
import { expect } from 'vitest';

const MAIN = 'spec.template.spec.containers[name=main]';
const conflict = (path) => ({ problems: [`error field-conflict ${path}`] });
const BROKEN_SERVICE = [
  'error invalid-object spec.ports[0].port',
  'error invalid-object spec.ports[0].targetPort',
  'warning rollback-follows',
];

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
  'claim-grows-with-class': { says: 'StorageClass claim-grows-with-class changes earlier' },
  'cluster-ip-twice': { problems: ['error invalid-object spec.clusterIP'] },
  'crds-dir-not-upgraded 3': { problems: ['warning crds-not-upgraded', 'warning unknown-field-dropped spec.colour'] },
  'crds-dir-not-upgraded 4': { problems: ['error unknown-field spec.colour', 'warning crds-not-upgraded'] },
  'crds-dir-retired-api-version': { problems: ['error missing-kind'] },
  'create-namespace-forbidden': { problems: ['error permission-denied'] },
  'custom-resource-drift 3': { drift: ['spec.size kubectl-patch'] },
  'custom-resource-drift 4': conflict('spec.size'),
  'default-class-comes-first': {
    problems: ['warning missing-backend spec.defaultBackend.service'],
    says: 'ingressClassName: default-class-comes-first',
  },
  'defined-twice': { problems: ['warning duplicate-object'], evidence: { ConfigMap: 'emulated' } },
  'delete-not-permitted 3': { problems: ['warning permission-denied'], says: 'the command goes on without it' },
  'delete-not-permitted 4': { problems: ['error permission-denied'] },
  'delete-refused': { says: 'covers its deletion' },
  'env-reordered': { effects: ['restarts-pods'] },
  'finalizer-blocks-recreation': { problems: ['warning finalizer-holds'], hooks: true },
  'first-install-crd-and-cr': { evidence: { Widget: 'local' } },
  'first-install-defaults': { effects: ['exposes-service'] },
  'first-install-new-namespace': { evidence: { Namespace: 'server', ConfigMap: 'emulated' } },
  'force-conflicts': { effects: ['restarts-pods', 'scales-down'], causes: { 'spec.replicas': 'drift-reverted' } },
  'force-replace-service 4': { problems: ['error incompatible-flags'] },
  'helm3-release-moves-server-side': { evidence: { Deployment: 'emulated' } },
  'history-trim-forbidden': { problems: ['error permission-denied', 'error permission-denied'] },
  'hook-generate-name 3': { hooks: true },
  'hook-generate-name 4': { problems: ['error invalid-object'], hooks: true },
  'hook-gone-before-use': { problems: ['error admission-denied'], hooks: true, says: 'will have deleted by then' },
  'hook-in-deleted-namespace': { problems: ['error missing-namespace'], hooks: true },
  'hook-shares-name': { hooks: true },
  'hooks-by-event': { hooks: true },
  'hpa-replicas-pinned 3': { causes: { 'spec.replicas': 'drift-reverted' }, says: 'kube-controller-manager' },
  'hpa-replicas-pinned 4': conflict('spec.replicas'),
  'immutable-selector-half-applied': { problems: ['error immutable-field spec.selector'] },
  'kapp-configmap-named-as-new-app': { problems: ['error already-exists', 'error kapp-refuses'] },
  'kubectl-client-side-drift': {
    drift: ['metadata.labels.team kubectl-label'],
    causes: { 'spec.replicas': 'drift-reverted' },
  },
  'kubectl-replace': { causes: { 'metadata.labels.team': 'drift-reverted' } },
  'kubectl-server-side-conflict': conflict('data.mode'),
  'last-release-pending': { problems: ['error operation-in-progress'] },
  'list-item-unknown-field': { problems: ['error unknown-field dta'] },
  'object-becomes-post-hook': { hooks: true },
  'pod-security-new-namespace': { problems: ['warning admission-denied'], says: 'host namespaces' },
  'port-tcp-plus-udp 3': { problems: ['warning edit-has-no-effect spec.ports[name=dns-udp]'] },
  'quota-exceeded-together': { problems: ['error quota-exceeded'] },
  'random-password-rotates': {
    problems: ['warning random-value data.password'],
    causes: { 'data.password': 'unknown' },
  },
  'record-update-forbidden': { problems: ['error permission-denied'], says: 'may not update secrets' },
  'recreated-under-other-name': { hooks: true },
  'rollback-incomplete': {
    problems: ['error immutable-field spec.resources.requests.storage', ...BROKEN_SERVICE],
    says: 'the rollback fails on it',
  },
  'rollback-recreates-deleted': { problems: BROKEN_SERVICE, hooks: true, causes: { 'data.issued': 'drift-reverted' } },
  'secret-stringdata-key-removed': { problems: ['warning secret-key-stays data.legacy'] },
  'server-side-prune-refused': { problems: ['error incompatible-flags'] },
  'statefulset-claim-label': {
    problems: ['error immutable-field spec.volumeClaimTemplates[0].metadata.labels.chart'],
  },
  'webhook-comes-first': {
    problems: ['warning admission-changes', 'warning missing-backend webhooks[0].clientConfig.service'],
    hooks: true,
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
