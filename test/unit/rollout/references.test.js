// What pods refer to, who else may supply it, and whose doing a fault is.
import { expect, test } from 'vitest';
import {
  all,
  claim,
  claimSpec,
  configMap,
  cronJob,
  custom,
  deployment,
  empowered,
  image,
  job,
  loads,
  mounts,
  reads,
  replicas,
  secret,
  serviceAccount,
  statefulSet,
  withMetadata,
} from '../../rollouts/objects.js';
import { forecast, forecastLines, node, reported } from '../../support/scenes.js';

const web = (...parts) => deployment('web', all(...parts));
const PASSWORD = reads({ secretKeyRef: { name: 'db', key: 'password' } });
const needy = web(PASSWORD);
const certificate = custom('cert-manager.io/v1', 'Certificate', 'tls', { secretName: 'db' });
const external = custom('external-secrets.io/v1', 'ExternalSecret', 'db', {});
const ownedSecret = withMetadata(secret('db'), { ownerReferences: [{ uid: 'ExternalSecret/db' }] });
const role = (resources) => ({
  ...custom('rbac.authorization.k8s.io/v1', 'Role', 'maker'),
  rules: [{ resources, verbs: ['create'] }],
});
const asMaker = { pod: { serviceAccountName: 'maker' } };
const store = (storageClassName) =>
  statefulSet('db', {
    spec: { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec(storageClassName) }] },
  });
const ON_DELETE = { spec: { updateStrategy: { type: 'OnDelete' } } };
const NOW = /^Deployment.web now: /;
const NEXT = /^Deployment.web next-start: /;

test.each([
  [
    'a renamed key',
    { old: [secret('db'), needy], new: [secret('db', { pass: 'x' }), needy] },
    'web next-start: env SETTING reads key "password" of Secret shop/db, which this command renames to "pass"$',
  ],
  ['a removed key', { old: [secret('db'), needy], new: [secret('db', {}), needy] }, 'which this command removes$'],
  ['a key that never was', { beside: [secret('db', {})], new: [needy] }, 'web now: .* which has no such key$'],
  [
    'a binary key',
    {
      new: [{ ...configMap('c', {}), binaryData: { k: '' } }, web(reads({ configMapKeyRef: { name: 'c', key: 'k' } }))],
    },
  ],
  ['the root certificate of a new namespace', { new: [web(loads({ configMapRef: { name: 'kube-root-ca.crt' } }))] }],
  ['a Secret that may not be read', { new: [needy], unreadable: ['Secret'] }],
  [
    'its own workloads, though none may be listed',
    { old: [secret('db'), needy], new: [needy], unreadable: ['Deployment'] },
    NEXT,
  ],
  [
    'a suspended CronJob',
    { new: [{ ...cronJob('c', PASSWORD), spec: { ...cronJob('c', PASSWORD).spec, suspend: true } }] },
  ],
  ['a Job that has run', { old: [secret('db'), job('seed', PASSWORD)], new: [job('seed', PASSWORD)] }],
  ['a paused Deployment', { old: [web()], new: [web(PASSWORD, { spec: { paused: true } })] }, NEXT],
  [
    'updates on deletion',
    { old: [statefulSet('db', ON_DELETE)], new: [statefulSet('db', all(ON_DELETE, PASSWORD))] },
    '^StatefulSet/db next-start',
  ],
  ['more replicas', { old: [secret('db'), needy], new: [web(PASSWORD, replicas(3))] }, NOW],
  ['a fault that has stopped it already', { old: [reported(needy, 0)], new: [web(PASSWORD, image(2))] }],
  ['an old fault that stops this rollout', { old: [reported(needy)], new: [web(PASSWORD, image(2))] }, NOW],
  ['an old fault that stays idle', { old: [reported(needy), configMap('c')], new: [reported(needy)] }],
  ['a Certificate of the plan', { new: [certificate, needy] }],
  ['a Certificate in the cluster', { beside: [certificate], new: [needy] }],
  [
    'a Certificate for another Secret',
    { new: [custom('cert-manager.io/v1', 'Certificate', 'db', { secretName: 'tls' }), needy] },
    NOW,
  ],
  ['an ExternalSecret in place of the Secret', { old: [secret('db'), needy], new: [external, needy] }],
  [
    'an ExternalSecret that takes its Secret with it',
    { beside: [ownedSecret], old: [external, needy], new: [needy] },
    NEXT,
  ],
  ['a SealedSecret', { new: [custom('bitnami.com/v1alpha1', 'SealedSecret', 'db', {}), needy] }],
  ["an operator's resource of that name", { new: [custom('postgresql.cnpg.io/v1', 'Cluster', 'db', {}), needy] }],
  [
    'a ServiceMonitor of that name',
    { new: [custom('monitoring.coreos.com/v1', 'ServiceMonitor', 'db', {}), needy] },
    NOW,
  ],
  ['a Job that names it', { new: [job('make', { container: { args: ['--secret-name=db'] } }), needy] }],
  [
    'a Job that may write Secrets',
    { new: [serviceAccount('maker'), role(['secrets']), job('make', asMaker), needy] },
    '^Deployment/web missing-reference: .*; but Job shop/make of this command may write it$',
  ],
  [
    'the one of two workloads that is bound to the role',
    {
      new: [
        ...empowered('reader', ['get'], ['secrets']),
        ...empowered('maker', ['create'], ['secrets']),
        deployment('reader', { pod: { serviceAccountName: 'reader' } }),
        deployment('maker', asMaker),
        needy,
      ],
    },
    'but Deployment shop/maker of this command may write it$',
  ],
  ['a Job that may not', { new: [serviceAccount('maker'), role(['pods']), job('make', asMaker), needy] }, NOW],
  ['a Job with no account', { new: [job('migrate'), needy] }, NOW],
  [
    'a Secret that a controller fills',
    { new: [{ ...secret('db', {}), type: 'kubernetes.io/service-account-token' }, needy] },
  ],
  [
    'a new namespace that Kyverno may fill',
    { new: [custom('v1', 'Namespace', 'shop'), needy], groups: ['kyverno.io'] },
    '^Deployment/web missing-reference: .* may copy it',
  ],
  [
    'a namespace that goes with its workloads',
    { beside: [needy], old: [custom('v1', 'Namespace', 'shop'), secret('db')] },
  ],
  [
    'a missing storage class',
    { new: [store('ssd')] },
    'db now: its claim data asks for StorageClass ssd, which does not exist$',
  ],
  [
    'a volume that bears its name',
    { beside: [custom('v1', 'PersistentVolume', 'v', { storageClassName: 'ssd' })], new: [store('ssd')] },
  ],
  [
    'a claim that is bound already',
    { beside: [custom('v1', 'PersistentVolumeClaim', 'data-db-0', { volumeName: 'v' })], new: [store('ssd')] },
  ],
  ['no default class', { beside: [node('a')], new: [store()] }, 'the cluster has no default one$'],
  ['no default class, and no nodes', { new: [store()] }],
  [
    'an ephemeral volume',
    { new: [web(mounts({ ephemeral: { volumeClaimTemplate: { spec: claimSpec('ssd') } } }))] },
    NOW,
  ],
  [
    'a claim that is deleted in use',
    { beside: [web(mounts({ persistentVolumeClaim: { claimName: 'data' } }))], old: [claim('data')] },
    NEXT,
    '^PersistentVolumeClaim/data claim-in-use: it is in use by Deployment shop/web',
  ],
  [
    'a claim that goes with its user',
    { old: [claim('data'), web(mounts({ persistentVolumeClaim: { claimName: 'data' } }))] },
  ],
])('%s', async (_, deploy, ...expected) => {
  expect(await forecastLines(deploy)).toEqual(expected.map((line) => expect.stringMatching(line)));
});

test('a problem names the field, the missing object and the way out', async () => {
  expect(await forecast({ new: [cronJob('nightly', PASSWORD)] })).toEqual([
    {
      severity: 'warning',
      code: 'missing-reference',
      breaks: 'next-start',
      object: { apiVersion: 'batch/v1', kind: 'CronJob', namespace: 'shop', name: 'nightly' },
      message: 'env SETTING reads Secret shop/db, which does not exist',
      path: 'spec.jobTemplate.spec.template.spec.containers[name=main].env[name=SETTING].valueFrom.secretKeyRef',
      lacks: { apiVersion: 'v1', kind: 'Secret', namespace: 'shop', name: 'db' },
      hint: 'Keep or create the Secret, or correct the reference.',
    },
  ]);
});
