import { describe, expect, test } from 'vitest';
import { repositoryOf } from '../../../src/gitops/git.js';
import { checkHost } from '../../../src/gitops/hosts.js';
import { parseRemote } from '../../../src/gitops/kustomization-files.js';
import { treeOfFiles } from '../../../src/gitops/tree.js';
import { rootOf } from '../../../src/orchestrators/flux/kustomization/root.js';
import { substituted } from '../../../src/orchestrators/flux/kustomization/substitution.js';
import { installationFrom } from '../../../src/orchestrators/flux/model/installation.js';
import { helmReleaseSpecOf, kustomizationSpecOf } from '../../../src/orchestrators/flux/model/specs.js';
import { embeddingFor, placeOf, postRendersHooks } from '../../../src/orchestrators/flux/release/action.js';
import { mergedValues, settingsOf } from '../../../src/orchestrators/flux/release/values.js';
import { placerFor } from '../../../src/orchestrators/flux/sources/generator.js';
import { withoutIgnored } from '../../../src/orchestrators/flux/sources/ignore.js';
import { highestIn } from '../../../src/sources/versions.js';
import { fluxObject, kustomization } from '../../support/flux-objects.js';
import { deployment } from '../../support/objects.js';

const treeOf = (files) => treeOfFiles(new Map(Object.entries(files).map(([name, text]) => [name, Buffer.from(text)])));

describe('substitution', () => {
  const values = { v: 'a.b.C', empty: '' };
  const expand = (text, isStrict = true) => substituted(text, { valueOf: (name) => values[name], isStrict });
  test.each([
    ['${v} $v $$ $${v} $', 'a.b.C $v $ ${v} $'],
    ['${x:=d} ${x:-d} ${x=d} ${empty:=d} ${v:=d} ${x:=${v}} ${x:=a:b/c}', 'd d d d a.b.C a.b.C a:b/c'],
    ['${v:1:2} ${v:2} ${#v}', '.b b.C 5'],
    ['${v^} ${v^^} ${v,,}', 'A.b.C A.B.C a.b.c'],
    ['${v#*.} ${v##*.} ${v%.*} ${v%%.*} ${v#x}', 'b.C C a.b a a.b.C'],
    ['${v/./-} ${v//./-} ${v/#a/x} ${v/%C/x} ${v//./}', 'a-b.C a-b-C x.b.C a.b.x abC'],
  ])('%s', (text, result) => expect(expand(text)).toBe(result));

  test('an unset variable is empty before Flux 2.9, and an error since', () => {
    expect(expand('<${x}>', false)).toBe('<>');
    expect(() => expand('${x}')).toThrow('the variable x is not set');
  });
  test.each(['${a.b}', '${}', '${v'])('%s is an error', (text) =>
    expect(() => expand(text, false)).toThrow('cannot read'),
  );
});

describe('values', () => {
  const at = (path, text) => ({ settings: settingsOf(path, text, 'the Secret') });
  test.each([
    ['a flat path loses to the inline values', [at('a', 'x')], { a: 'inline' }, { a: 'inline' }],
    [
      'the first nested one wins',
      [at('a.b', 'x'), at('c.d', 'y')],
      { a: { b: 1 }, c: { d: 2 } },
      { a: { b: 'x' }, c: { d: 2 } },
    ],
    [
      'unless an earlier source has its parent',
      [{ values: { a: { c: 1 } } }, at('a.b', 'x')],
      { a: { b: 1 } },
      { a: { b: 1, c: 1 } },
    ],
    ['lists are replaced', [{ values: { a: [1, 2] } }], { a: [3] }, { a: [3] }],
    [
      'text is typed as by --set',
      [at('a', '1'), at('b', '"1"'), at('c[0].d\\.e', '{true,01}')],
      {},
      { a: 1, b: '1', c: [{ 'd.e': [true, '01'] }] },
    ],
  ])('%s', (_, layers, inline, merged) => expect(mergedValues(layers, inline)).toEqual(merged));

  test('a comma is an error that does not quote the text', () =>
    expect(() => at('a', 'x,y')).toThrow(/^the text of the Secret holds a comma/));
});

test.each([
  [{}, undefined, ['a.yaml', 'apps/a.yaml', 'apps/b.yaml']],
  [{ '.sourceignore': '/*\n!/apps/' }, undefined, ['apps/a.yaml', 'apps/b.yaml', 'apps/logo.png']],
  [{ 'apps/.sourceignore': 'a.yaml\r\n.sourceignore' }, '*.png', ['a.yaml', 'apps/b.yaml', '.github/ci.yaml']],
  [{}, '/*\n!/apps/b.yaml', ['apps/b.yaml']],
])('a source with %j and %j', (files, ofSpec, kept) => {
  const usual = ['a.yaml', 'apps/a.yaml', 'apps/b.yaml', 'apps/logo.png', '.github/ci.yaml', '.gitignore'].map(
    (name) => [name, ''],
  );
  expect([...withoutIgnored(treeOf({ ...Object.fromEntries(usual), ...files }), ofSpec).names]).toEqual(kept);
});

test.each([
  ['@g/apps/**', '@artifact/base/', 'base/web/a.yaml'],
  ['@g/apps/', '@artifact/', 'apps/web/a.yaml'],
  ['@g/apps/web/*.yaml', '@artifact/x/', 'x/a.yaml'],
  ['@g/apps/web/a.yaml', '@artifact/b.yaml', 'b.yaml'],
  ['@g/apps/web/a.yaml', '@artifact/x/', 'x/a.yaml'],
  ['@g/app/**', '@artifact/', undefined],
])('copying %s to %s', (from, to, copy) => expect(placerFor({ from, to, exclude: [] })('apps/web/a.yaml')).toBe(copy));

test("a spec's image is merged into the file's, with its tag and digest as one", () => {
  const tree = treeOf({
    'kustomization.yaml': 'resources: [a]\nimages: [{name: app, newName: mirror/app, digest: "sha256:1"}]',
  });
  const spec = kustomizationSpecOf(kustomization('a', '/../', { images: [{ name: 'app', newTag: '2' }] }));
  expect([true, false].map((merges) => rootOf(tree, spec, merges).kustomization.images)).toEqual([
    [{ name: 'app', newName: 'mirror/app', newTag: '2' }],
    [{ name: 'app', newTag: '2' }],
  ]);
});

test('a long release name is shortened', () => {
  const place = placeOf(
    fluxObject('HelmRelease', 'with-a-nice-object-name', { targetNamespace: 'a-very-lengthy-target-namespace' }),
  );
  expect(place).toEqual({
    name: 'a-very-lengthy-target-namespace-with-a-n-97af5d7f41f3',
    namespace: 'a-very-lengthy-target-namespace',
    storageNamespace: 'flux-system',
  });
});

test.each([
  ['v1.4.2', [], { major: 3, serverSide: false }, false],
  ['v1.5.0', [], { major: 4, serverSide: true }, false],
  ['v1.6.3', [], { major: 4, serverSide: true }, true],
  ['v1.6.3', ['--feature-gates=OOMWatch=true,UseHelm3Defaults=true'], { major: 4, serverSide: false }, false],
  ['latest', [], { major: 4, serverSide: true }, true],
])('helm-controller %s with %j', (tag, args, method, rendersHooks) => {
  const { helm } = installationFrom(
    [deployment('helm-controller', { container: { image: `flux/helm-controller:${tag}`, args } })],
    null,
  );
  const spec = helmReleaseSpecOf(fluxObject('HelmRelease', 'a', {}));
  expect([embeddingFor(spec, 'install', helm), postRendersHooks(spec, helm)]).toMatchObject([method, rendersHooks]);
});

test.each([
  ['*', 'v2.0.0'],
  ['>=1.0.0, <2.0.0', '1.10.0'],
  ['1.x, !=1.10.0', '1.2.0'],
  ['>=1.0.0-0', '3.0.0-rc.1'],
  ['~1.2', '1.2.0'],
  ['4.x', undefined],
])('the highest version in %s', (range, highest) => {
  expect(highestIn(range, ['1.2.0', '1.10.0', 'v2.0.0', '3.0.0-rc.1', 'latest'])).toBe(highest);
});

test.each([
  'https://u:p@Git.example/org/repo.git/',
  'ssh://git@git.example:22/org/repo',
  'git@git.example:org/repo.git',
  'git@git.example/org/repo',
])('%s is one repository', (url) => expect(repositoryOf(url)).toBe('git.example/org/repo'));

test.each([
  ['github.com/org/repo/config/base?ref=v1', { url: 'https://github.com/org/repo', entry: 'config/base', ref: 'v1' }],
  ['https://git.example/a/b/c//base', { url: 'https://git.example/a/b/c', entry: 'base', ref: 'HEAD' }],
  ['git@git.example:org/repo.git/base?version=2', { url: 'git@git.example:org/repo.git', entry: 'base', ref: '2' }],
  ['https://files.example/org/repo/all.yaml', { type: 'file' }],
])('the remote %s', (address, remote) => expect(parseRemote(address)).toMatchObject(remote));

test('a host is known, allowed without credentials, or refused', () => {
  const policy = { known: new Set(['charts.example']), allowed: ['*.open.example'] };
  expect(['https://charts.example/x', 'oci://a.open.example:5000/x'].map((url) => checkHost(url, policy))).toEqual([
    true,
    false,
  ]);
  for (const url of [
    'https://charts.example@other.example/',
    'https://charts.example:8443/',
    '/a/folder',
    'file:///a',
  ]) {
    expect(() => checkHost(url, policy)).toThrow('kplan does not contact it');
  }
});
