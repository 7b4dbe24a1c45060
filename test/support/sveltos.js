// A management cluster as Sveltos would leave it, with definitions that check nothing.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { afterAll, beforeAll } from 'vitest';
import { startCluster, workspace } from './cluster.js';
import { stream } from './folders.js';
import { configMap, secret } from './objects.js';

const CONFIG = 'config.projectsveltos.io';
const LIB = 'lib.projectsveltos.io';

export function definition(group, kind, scope = 'Namespaced', version = 'v1beta1') {
  const plural = `${kind.toLowerCase().replace(/y$/, 'ie')}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope, names: { kind, plural }, versions: [{ name: version, served: true, storage: true, schema }] },
  };
}

const MANAGEMENT_DEFINITIONS = [
  definition(CONFIG, 'ClusterProfile', 'Cluster'),
  definition(CONFIG, 'Profile'),
  definition(CONFIG, 'ClusterSummary'),
  definition(LIB, 'SveltosCluster'),
  definition(LIB, 'ClusterSet', 'Cluster'),
  definition('cluster.x-k8s.io', 'Cluster'),
  definition('infrastructure.cluster.x-k8s.io', 'DockerCluster'),
  definition('source.toolkit.fluxcd.io', 'GitRepository', 'Namespaced', 'v1'),
];

async function define(cluster, definitions) {
  const place = await workspace(cluster, { createNamespace: false });
  await place.apply(definitions, '--server-side');
  await place.kubectl(['wait', '--for=condition=Established', '--timeout=120s', 'crd', '--all']);
}

/** API servers for the enclosing file: `management`, and one for each name, which serves Kyverno's ClusterPolicy. */
export function useServers(...names) {
  const servers = {};
  beforeAll(() =>
    Promise.all(
      ['management', ...names].map(async (name) => {
        servers[name] = await startCluster({ name });
        await define(
          servers[name],
          name === 'management' ? MANAGEMENT_DEFINITIONS : [definition('kyverno.io', 'ClusterPolicy', 'Cluster', 'v1')],
        );
      }),
    ),
  );
  afterAll(() => Promise.all(Object.values(servers).map((server) => server.stop())));
  return servers;
}

/** A kubeconfig as a Secret holds one: with nothing in it that names a file. */
export function kubeconfigOf(server, { cluster, user } = {}) {
  const embedded = {
    'certificate-authority': undefined,
    'certificate-authority-data': fs.readFileSync(server.authority, 'base64'),
  };
  return fs.readFileSync(server.writeKubeconfig({ as: 'planner', cluster: { ...embedded, ...cluster }, user }), 'utf8');
}

function hashOf(object) {
  const sorted = (_, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value;
  return `sha256:${createHash('sha256').update(JSON.stringify(object, sorted)).digest('hex')}`;
}

/**
 * One test's corner of the servers: a namespace of the same name on each, as `hub` and under each server's name.
 * The clusters that it registers carry that name as their `fleet` label, and its profiles select by it.
 */
export async function fleetOn(servers, options = {}) {
  const hub = await workspace(servers.management, options);
  const { namespace } = hub;
  const managed = Object.entries(servers).filter(([name]) => name !== 'management');
  const places = await Promise.all(
    managed.map(async ([name, server]) => {
      // Labelled as Helm labels the namespaces that it creates, so that an install leaves it as it is.
      await server.request('POST', '/api/v1/namespaces', {
        body: { metadata: { name: namespace, labels: { name: namespace } } },
      });
      return [name, await workspace(server, { namespace, createNamespace: false })];
    }),
  );
  const profile = (spec, { kind = 'ClusterProfile', name = namespace, ...metadata } = {}) => ({
    apiVersion: `${CONFIG}/v1beta1`,
    kind,
    metadata: { name, ...metadata },
    spec: { clusterSelector: { matchLabels: { fleet: namespace } }, syncMode: 'DryRun', ...spec },
  });
  return {
    hub,
    namespace,
    ...Object.fromEntries(places),
    profile,
    /** A SveltosCluster and its kubeconfig Secret. */
    member: (name, { kubeconfig = kubeconfigOf(servers[name]), labels, annotations, spec = {}, ready = true } = {}) => [
      secret(`${name}-sveltos-kubeconfig`, { kubeconfig }),
      {
        apiVersion: `${LIB}/v1beta1`,
        kind: 'SveltosCluster',
        metadata: { name, labels: { fleet: namespace, ...labels }, annotations },
        spec,
        status: { ready },
      },
    ],
    /** Sveltos's record of a ClusterProfile on a cluster. `releases` are names in the test's namespace. */
    summary: (
      cluster,
      { profile: name = namespace, tier = 100, releases = [], kinds = [], valuesHash = 'aGFzaA==' } = {},
    ) => ({
      apiVersion: `${CONFIG}/v1beta1`,
      kind: 'ClusterSummary',
      metadata: {
        name: `${name}-sveltos-${cluster}`,
        labels: { 'projectsveltos.io/cluster-name': cluster, 'projectsveltos.io/cluster-profile-name': name },
      },
      spec: { clusterName: cluster, clusterNamespace: namespace, clusterType: 'Sveltos', clusterProfileSpec: { tier } },
      status: {
        featureSummaries: [{ featureID: 'Helm', status: 'Provisioned' }],
        helmReleaseSummaries: releases.map((releaseName) => ({
          releaseName,
          releaseNamespace: namespace,
          status: 'Managing',
          valuesHash,
        })),
        deployedGVKs: [{ featureID: 'Resources', deployedGroupVersionKind: kinds }],
      },
    }),
    /** An item of `helmCharts`. */
    release: ({ url }, { name, version }, more) => ({
      repositoryURL: url,
      repositoryName: 'stable',
      chartName: `stable/${name}`,
      chartVersion: version,
      releaseName: name,
      releaseNamespace: namespace,
      ...more,
    }),
    /** Installs a chart on one of the places, as Sveltos would have. */
    install(place, { name, bytes }, values = {}) {
      place.write({ [`${name}.tgz`]: bytes, [`${name}.json`]: values });
      return place.helm(['install', name, `./${name}.tgz`, '-f', `${name}.json`]);
    },
    /** Applies objects to one of the places with Sveltos's marks, as if from the ConfigMap `from`. */
    deploy(place, objects, { from = 'policies', kind = 'ConfigMap', owner = namespace, tier = 100 } = {}) {
      const marks = {
        'reference-kind': kind,
        'reference-name': from,
        'reference-namespace': namespace,
        'reference-tier': '100',
        'owner-kind': 'ClusterProfile',
        'owner-name': owner,
        'owner-tier': String(tier),
        deploymenttype: 'Remote',
      };
      const annotations = Object.fromEntries(
        Object.entries(marks).map(([key, value]) => [`projectsveltos.io/${key}`, value]),
      );
      const labels = { 'projectsveltos.io/reason': 'Resources' };
      const marked = objects.map((object) => ({
        ...object,
        metadata: {
          ...object.metadata,
          labels,
          annotations: { ...annotations, 'projectsveltos.io/hash': hashOf(object) },
        },
      }));
      return place.apply(marked, '--server-side', '--field-manager=application/apply-patch');
    },
  };
}

export const TEMPLATE = { annotations: { 'projectsveltos.io/template': 'true' } };

/** A ConfigMap of objects, for `policyRefs`. */
export function policies(name, objects, metadata) {
  return configMap(name, { 'all.yaml': typeof objects === 'string' ? objects : stream(objects) }, metadata);
}

/** A Secret of the type that Sveltos reads. */
export function profileSecret(name, data, metadata) {
  return { ...secret(name, data, metadata), type: 'addons.projectsveltos.io/cluster-profile' };
}

export function ref(name, more) {
  return { kind: 'ConfigMap', name, ...more };
}

/** "action Kind name" for each object that changes. */
export function changesOf({ changes }) {
  return changes
    .filter(({ action }) => action !== 'unchanged')
    .map(({ action, kind, name }) => `${action} ${kind} ${name}`);
}

export function codesOf({ problems }) {
  return problems.map(({ code }) => code);
}
