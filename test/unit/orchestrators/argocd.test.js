import { describe, expect, test } from 'vitest';
import { withLinksFollowed } from '../../../src/gitops/links.js';
import { treeOfFiles } from '../../../src/gitops/tree.js';
import { refOf } from '../../../src/objects/object.js';
import { matchesName, matchesPath } from '../../../src/orchestrators/argocd/model/glob.js';
import { faultOfApplication, faultOfObject } from '../../../src/orchestrators/argocd/model/project.js';
import { IN_CLUSTER } from '../../../src/orchestrators/argocd/model/registrations.js';
import { settingsFrom } from '../../../src/orchestrators/argocd/model/settings.js';
import { projectSpecOf, sourceSpecOf } from '../../../src/orchestrators/argocd/model/specs.js';
import { marked, ownerOf } from '../../../src/orchestrators/argocd/model/tracking.js';
import { closedWindow } from '../../../src/orchestrators/argocd/model/windows.js';
import { edited } from '../../../src/orchestrators/argocd/sources/kustomize-edits.js';
import { isInStatedPaths, statedPathsOf } from '../../../src/orchestrators/argocd/sources/reach.js';
import { triggerOf } from '../../../src/orchestrators/argocd/sync/trigger.js';
import { inWaves } from '../../../src/orchestrators/argocd/sync/waves.js';
import { hookStep, methodOf, removalStep, writeStep } from '../../../src/orchestrators/argocd/sync/writes.js';
import { annotated, application, argoSettings, namespace, project, synced } from '../../support/argocd-objects.js';
import { configMap, deployment } from '../../support/objects.js';

const SHOP = { namespace: 'shop' };
const settings = (name, given = {}) => annotated(configMap(name, { k: '1' }, SHOP), given);
const wanted = (object, live = null) => ({ ref: refOf(object), object, live, source: '', unknown: [] });
const methodWith = (...options) => methodOf(application('a'), options);

test.each([
  ['*.yaml', 'a/b.yaml', true, false],
  ['a/**/c', 'a/c', false, true],
  ['{a,b/*}.y?ml', 'b/x.yaml', true, true],
  ['[!a-c]+.x', 'd+.x', true, true],
  ['a.b', 'axb', false, false],
  ['{', '{', false, false],
])('the pattern %s, on %s', (pattern, text, asName, asPath) => {
  expect([matchesName(pattern, text), matchesPath(pattern, text)]).toEqual([asName, asPath]);
});

describe('a project', () => {
  const placed = (spec) => ({ name: 'p', project: projectSpecOf(project('p', spec)), cluster: IN_CLUSTER });
  const request = {
    foreignNamespace: undefined,
    urls: ['https://Git.example/team/fleet.git'],
    destinationNamespace: 'shop',
  };
  test.each([
    [{ sourceRepos: ['https://git.example/team/*'] }, true],
    [{ sourceRepos: ['https://git.example/*'] }, false],
    [{ sourceRepos: ['git@git.example:team/fleet.git'] }, false],
    [{ sourceRepos: ['*', '!https://git.example/**'] }, false],
    [{ sourceRepos: ['!https://other.example/**'] }, true],
    [{ destinations: [{ name: 'in-*', namespace: 'sh*' }] }, true],
    [
      {
        destinations: [
          { server: '*', namespace: '*' },
          { server: '*', namespace: '!shop' },
        ],
      },
      false,
    ],
    [{ destinations: [] }, false],
    [{ permitOnlyProjectScopedClusters: true }, false],
  ])('with %j takes the Application: %s', (spec, takes) => {
    expect(faultOfApplication(placed(spec), request) === undefined).toBe(takes);
  });

  test.each([
    [{}, settings('a'), true],
    [{ namespaceResourceWhitelist: [] }, settings('a'), false],
    [{ namespaceResourceBlacklist: [{ group: '', kind: 'Config*' }] }, settings('a'), false],
    [{ destinations: [{ server: '*', namespace: 'other' }] }, settings('a'), false],
    [{ clusterResourceWhitelist: [{ group: '', kind: 'Namespace', name: 'team-*' }] }, namespace('team-a'), true],
    [{ clusterResourceWhitelist: [{ group: '', kind: 'Namespace', name: 'team-*' }] }, namespace('other'), false],
  ])('with %j takes the object: %#', (spec, object, takes) => {
    expect(faultOfObject(placed(spec), refOf(object)) === undefined).toBe(takes);
  });

  const NIGHT = { schedule: '0 22 * * *', duration: '8h', applications: ['*'] };
  test.each([
    [[{ ...NIGHT, kind: 'deny' }], false],
    [[{ ...NIGHT, kind: 'deny', timeZone: 'Asia/Tokyo' }], true],
    [[{ ...NIGHT, kind: 'allow' }], true],
    [[{ ...NIGHT, kind: 'allow', duration: '1h' }], false],
    [
      [
        { ...NIGHT, kind: 'allow' },
        { ...NIGHT, kind: 'deny' },
      ],
      false,
    ],
    [[{ ...NIGHT, kind: 'deny', namespaces: ['other'] }], false],
    [[{ ...NIGHT, kind: 'deny', namespaces: ['other'], andOperator: true }], true],
  ])('with the windows %j lets it sync at three in the morning: %s', (syncWindows, isOpen) => {
    const syncing = { name: 'a', destination: { name: '', server: '', namespace: 'shop' } };
    const closure = closedWindow(
      placed({ syncWindows }).project.syncWindows,
      syncing,
      new Date('2026-03-03T03:00:00Z'),
    );
    expect(closure === undefined).toBe(isOpen);
  });
});

test('tracking follows the version, and a copied mark makes no owner', () => {
  const trackingOf = (tag, data) => {
    const controllers = [deployment('argocd-application-controller', { container: { image: `argocd:${tag}` } })];
    return settingsFrom({ settings: argoSettings(data), controllers }).tracking;
  };
  expect([trackingOf('v2.14.1').method, trackingOf('v3.0.0').method]).toEqual(['label', 'annotation']);
  const tracking = trackingOf('v3.5.1', {
    installationID: 'one',
    'application.resourceTrackingMethod': 'annotation+label',
  });
  const live = marked(settings('a'), `${'x'.repeat(62)}-long`, 'shop', tracking);
  expect(live.metadata.labels).toEqual({ 'app.kubernetes.io/instance': 'x'.repeat(62) });
  expect(ownerOf(live, tracking)).toMatch(/long$/);
  expect(ownerOf(live, { ...tracking, installationId: 'two' })).toBeUndefined();
  expect(ownerOf({ ...live, metadata: { ...live.metadata, name: 'copy' } }, tracking)).toBeUndefined();
});

test.each([
  [{}, { differs: false }, 'none'],
  [{}, {}, 'full'],
  [{ enabled: false }, {}, 'by-hand'],
  [{}, { differs: false, hasExtras: true }, 'none'],
  [{ prune: true }, { differs: false, hasExtras: true }, 'full'],
  [{}, { revisions: ['held'] }, 'none'],
  [{}, { revisions: ['held'], isMoved: true }, 'by-hand'],
  [{ selfHeal: true }, { revisions: ['held'] }, 'heal'],
  [{ selfHeal: true }, { revisions: ['newer'] }, 'full'],
])('automation %j and %j start a sync: %s', (automated, given, trigger) => {
  const [live] = synced(application('a', { syncPolicy: { automated } }), [], { revision: 'held' });
  expect(
    triggerOf({ application: live, live, isMoved: false, revisions: [''], differs: true, hasExtras: false, ...given }),
  ).toBe(trigger);
});

test.each([
  [[], '', { write: { mechanism: 'merge-patch' }, fieldValidation: 'Strict' }],
  [[], 'Force=true,Validate=false', { recreateIfInvalid: true, fieldValidation: 'Ignore' }],
  [['ServerSideApply=true'], '', { write: { mechanism: 'apply', force: true, adopts: ['kubectl-client-side-apply'] } }],
  [['ServerSideApply=true'], 'ServerSideApply=false', { write: { mechanism: 'merge-patch' } }],
  [['ServerSideApply=true'], 'Force=true', { write: { problem: { code: 'incompatible-flags' } } }],
  [['ServerSideApply=true', 'Replace=true'], '', { write: { mechanism: 'replace' } }],
  [[], 'Replace=true,Force=true', { write: { mechanism: 'recreate' } }],
])('with the options %j and %j, a sync sends %j', (options, own, expected) => {
  expect(
    writeStep(wanted(settings('a', { 'sync-options': own }), settings('a')), methodWith(...options)),
  ).toMatchObject(expected);
});

test('pruning is mirrored and comes first in its wave, and a namespace moves up to what needs it', () => {
  const write = (object) => writeStep(wanted(object), methodWith());
  const prune = (name, given) => removalStep(wanted(settings(name), settings(name, given)));
  const steps = [
    write(annotated(namespace('shop'), { 'sync-wave': 9 })),
    write(settings('late', { 'sync-wave': 2 })),
    write(deployment('web', {}, SHOP)),
    prune('made-first', {}),
    prune('made-last', { 'sync-wave': 2 }),
    prune('at-the-end', { 'sync-options': 'PruneLast=true' }),
    hookStep(wanted(settings('hook', { hook: 'PreSync' })), 'PreSync', methodWith()),
  ];
  expect(inWaves(steps, false).map(({ ref, wait }) => `${ref.name}${wait ? '!' : ''}`)).toEqual([
    ...['shop!', 'hook!', 'made-last', 'web!', 'made-first', 'late!', 'at-the-end'],
  ]);
});

test("a hook that was applied server-side is not changed by the server's spelling", () => {
  const hook = (cpu) => deployment('a', { container: { resources: { limits: { cpu } } } }, SHOP);
  const fieldsV1 = { 'f:spec': { 'f:selector': {}, 'f:template': {} } };
  const stored = hook('1');
  const live = {
    ...stored,
    metadata: { ...stored.metadata, managedFields: [{ manager: 'argocd-controller', operation: 'Apply', fieldsV1 }] },
  };
  const recordFor = (cpu) => hookStep(wanted(hook(cpu), live), 'PreSync', methodWith()).previous.spec;
  expect([recordFor('1000m'), recordFor(2)]).toEqual([hook('1000m').spec, stored.spec]);
});

test.each([
  [{ images: ['a:2'] }, { images: [{ name: 'a', newTag: '2' }] }],
  [{ images: ['a=host:5000/b@sha256:1'] }, { images: [{ name: 'a', newName: 'host:5000/b', digest: 'sha256:1' }] }],
  [{ images: ['a=c:*'] }, { images: [{ name: 'a', newName: 'c', newTag: '1' }] }],
  [{ commonLabels: { team: 'y' }, forceCommonLabels: true }, { commonLabels: { team: 'y' } }],
  [
    { commonLabels: { team: 'y' }, labelWithoutSelector: true },
    { labels: [{ pairs: { team: 'y' }, includeTemplates: false }] },
  ],
])('the overrides %j edit a kustomization', (kustomize, expected) => {
  const written = { images: [{ name: 'a', newName: 'b', newTag: '1' }], commonLabels: { team: 'x' } };
  const editedBy = (overrides) =>
    edited(written, sourceSpecOf({ repoURL: '', kustomize: overrides }).kustomize, String);
  expect(editedBy(kustomize)).toEqual({ ...written, ...expected });
  expect(() => editedBy({ commonLabels: { team: 'y' } })).toThrow('sets team already');
});

test.each([
  ['', [], false],
  ['.', ['.'], false],
  ['.; ../base', ['.', ' ../base'], true],
  ['/apps/*/a.yaml', ['/apps/*/a.yaml'], true],
])('manifest-generate-paths %j states %j, which hold a file of the base: %s', (written, paths, holds) => {
  const stating = annotated(application('a'), { 'manifest-generate-paths': written });
  expect([statedPathsOf(stating), isInStatedPaths('apps/base/a.yaml', stating, 'apps/a')]).toEqual([paths, holds]);
});

test('links are followed within a tree, and a change reaches all that leads to it', () => {
  const links = new Map(
    Object.entries({ 'app/lib': '../common', 'app/loop': '..', 'app/out': '../../x', second: 'app/lib/a' }),
  );
  const { tree, strays, aliasesOf } = withLinksFollowed({
    ...treeOfFiles(new Map([['common/a', Buffer.from('A')]])),
    links,
  });
  expect([[...tree.names], String(tree.read('second')), strays]).toEqual([
    ['common/a', 'app/lib/a', 'second'],
    'A',
    ['app/out'],
  ]);
  expect([...aliasesOf(new Set(['common/a']))]).toEqual([...tree.names]);
  expect([...aliasesOf(new Set(['app/lib']))]).toEqual(['app/lib', 'app/lib/a']);
});
