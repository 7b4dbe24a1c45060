import { expect, test } from 'vitest';
import { readClustersFile } from '../../../src/orchestrators/sveltos/targets/inventory.js';
import { assignmentsFor, rosterOf } from '../../../src/orchestrators/sveltos/targets/selection.js';
import { NO_MANAGEMENT, withStandIns } from '../../../src/fleet/management.js';
import { readProfile } from '../../../src/orchestrators/sveltos/model/profile.js';
import { tempFolder } from '../../support/folders.js';

const apiVersion = 'lib.projectsveltos.io/v1beta1';
const ref = { kind: 'SveltosCluster', namespace: 'prod', name: 'eu' };
const cluster = {
  apiVersion,
  kind: 'SveltosCluster',
  metadata: { namespace: 'prod', name: 'eu', labels: { env: 'prod' } },
};
const management = withStandIns(NO_MANAGEMENT, [
  { apiVersion, kind: 'Set', metadata: { namespace: 'prod', name: 'set' }, status: { selectedClusterRefs: [ref] } },
]);
const PROD = { clusterSelector: { matchLabels: { env: 'prod' } } };

const profile = (spec, { namespace, status } = {}) =>
  readProfile({
    apiVersion: 'config.projectsveltos.io/v1beta1',
    kind: namespace ? 'Profile' : 'ClusterProfile',
    metadata: { name: 'p', namespace },
    spec,
    status,
  });

test.each([
  ['a matching selector', { profile: profile(PROD) }, 'holds'],
  ['an empty selector', { profile: profile({ clusterSelector: {} }) }, undefined],
  ['a reference', { profile: profile({ clusterRefs: [ref] }) }, 'holds'],
  ['a reference to another kind', { profile: profile({ clusterRefs: [{ ...ref, kind: 'Cluster' }] }) }, undefined],
  ["a Profile's Set", { profile: profile({ setRefs: ['absent', 'set'] }, { namespace: 'prod' }) }, 'holds'],
  [
    'a Profile of another namespace',
    { profile: profile({ ...PROD, clusterRefs: [ref] }, { namespace: 'dev' }) },
    undefined,
  ],
  ['a selector that the file drops', { profile: profile({}), replaces: profile(PROD) }, 'withdraws'],
  ['a past match in its status', { profile: profile({}, { status: { matchingClusters: [ref] } }) }, 'withdraws'],
  ["Sveltos's record of it", { profile: profile({}), summaries: [{ profile: 'ClusterProfile/p' }] }, 'withdraws'],
  [
    'a cluster that is being deleted',
    { profile: profile(PROD), metadata: { deletionTimestamp: '2025-01-01T00:00:00Z' } },
    undefined,
  ],
])('a profile with %s', async (_, { summaries = [], metadata, ...candidate }, expected) => {
  const [roster, formerRoster] = await Promise.all(
    [[candidate.profile], candidate.replaces ? [candidate.replaces] : []].map((all) =>
      rosterOf(cluster, all, management),
    ),
  );
  const member = { ...cluster, metadata: { ...cluster.metadata, ...metadata } };
  const [assignment] = assignmentsFor(member, [candidate], { roster, formerRoster, summaries });
  expect(assignment && (assignment.withdrawn ? 'withdraws' : 'holds')).toBe(expected);
});

test('a clusters file may be a bare list, in which a name and a context stand for each other', async () => {
  const members = await readClustersFile('c.yaml', {
    cwd: tempFolder({ 'c.yaml': '- name: a\n- { context: b, namespace: prod }' }),
  });
  expect(
    members.map(({ context, object: { metadata } }) => `${metadata.namespace}/${metadata.name} ${context}`),
  ).toEqual(['default/a a', 'prod/b b']);
});

test.each([
  ['', 'c.yaml: clusters: is required'],
  ['- { name: a, label: {} }', 'c.yaml: clusters[0]: Unrecognized key: "label"'],
  ['- { name: a, labels: { size: 3 } }', 'c.yaml: clusters[0].labels.size: expected string'],
  ['- name: a\n- name: a', 'c.yaml: default/a is listed twice'],
])('the clusters file %j is refused', async (text, message) => {
  await expect(readClustersFile('c.yaml', { cwd: tempFolder({ 'c.yaml': text }) })).rejects.toThrow(message);
});
