// What an ApplicationSet generates. It needs helm, for Go templates, and no cluster.
import { describe, expect, test } from 'vitest';
import { treeOfFiles } from '../../../src/gitops/tree.js';
import { foldStringData } from '../../../src/objects/secret.js';
import { registrationsIn } from '../../../src/orchestrators/argocd/model/registrations.js';
import { setSpecOf } from '../../../src/orchestrators/argocd/model/specs.js';
import { generatedBy } from '../../../src/orchestrators/argocd/sets/applications.js';
import { templaterFor } from '../../../src/orchestrators/argocd/sets/templating.js';
import { batchingRenderer } from '../../../src/sources/go-template/batch.js';
import { argoObject, argoSecret, FINALIZER } from '../../support/argocd-objects.js';
import { testHost } from '../../support/host.js';
import { toolchain } from '../../support/programs.js';

const FILES = {
  'apps/web/a.yaml': '',
  'apps/Old_One/a.yaml': '',
  'apps/web/deep/a.yaml': '',
  'apps/.hidden/a.yaml': '',
  'sites/eu/config.json': '{"site": {"name": "eu", "size": 3}, "tier": "gold"}',
  'sites/us/west/config.json': '[{"site": {"name": "w1"}, "tier": "free"}, {"site": {"name": "w2"}, "tier": "free"}]',
};
const tree = treeOfFiles(new Map(Object.entries(FILES).map(([name, text]) => [name, Buffer.from(text)])));
const registered = (name, labels) =>
  foldStringData(argoSecret('cluster', 'c', { name, server: `https://${labels.region}.example` }, labels));
const clusters = registrationsIn([
  registered('Edge_EU', { region: 'eu', tier: 'gold' }),
  registered('us', { region: 'us' }),
]);

async function generate(generator, spec, hasNewGlobbing = false) {
  const set = argoObject('ApplicationSet', 'set', { generators: [generator], ...spec });
  const render = batchingRenderer(testHost({ env: { PATH: toolchain().paths[4] } }));
  const templater = templaterFor(setSpecOf(set), render);
  return generatedBy(generator, set, { templater, clusters, hasNewGlobbing, treeOf: async () => tree });
}

/** What one string of the template becomes, for each Application. */
async function told(generator, text, spec = {}, hasNewGlobbing = false) {
  const template = { metadata: { name: 'app', annotations: { text } } };
  const all = await generate(generator, { template, ...spec }, hasNewGlobbing);
  return all.map(({ metadata }) => metadata.annotations.text);
}

const list = (...elements) => ({ list: { elements } });
const folders = (more, ...directories) => ({ git: { directories, ...more } });
const files = (path, more) => ({ git: { files: [{ path }], ...more } });
const matrix = (...generators) => ({ matrix: { generators } });
const merge = (key, ...generators) => ({ merge: { mergeKeys: [key], generators } });
const APPS = { path: 'apps/*' };
const WEB = { path: 'apps/web' };
const GOLD = { selector: { matchLabels: { tier: 'gold' } } };

describe.concurrent('with plain placeholders', () => {
  test.each([
    ['a list', list({ a: '1', values: { b: '2' } }), '{{a}} {{ values.b }} {{c}}', ['1 2 {{c}}']],
    [
      'every cluster, and its own',
      { clusters: {} },
      '{{nameNormalized}} {{metadata.labels.region}}',
      ['edge-eu eu', 'us us', 'in-cluster {{metadata.labels.region}}'],
    ],
    [
      'selected clusters',
      { clusters: { ...GOLD, values: { at: 'in {{server}}' } } },
      '{{values.at}}',
      ['in https://eu.example'],
    ],
    [
      'folders',
      folders({}, APPS),
      '{{path}} {{path[1]}} {{path.basenameNormalized}}',
      ['apps/Old_One Old_One old-one', 'apps/web web web'],
    ],
    [
      'an exclusion, wherever it stands',
      folders({}, { ...WEB, exclude: true }, APPS),
      '{{path.basename}}',
      ['Old_One'],
    ],
    [
      'files, at any depth',
      files('sites/*/config.json'),
      '{{site.name}} {{path.filename}}',
      ['eu config.json', 'w1 config.json', 'w2 config.json'],
    ],
    [
      'a selector on the results',
      { ...files('sites/**/config.json'), ...GOLD },
      '{{site.size}} {{path}}',
      ['3 sites/eu'],
    ],
    [
      'a matrix',
      matrix(folders({ pathParamPrefix: 'app' }, WEB), list({ n: '1' }, { n: '2' })),
      '{{app.path.basename}}{{n}}',
      ['web1', 'web2'],
    ],
    [
      'a matrix whose second needs its first',
      matrix({ clusters: GOLD }, files('sites/{{metadata.labels.region}}/config.json')),
      '{{name}} {{site.size}}',
      ['Edge_EU 3'],
    ],
    [
      'a merge',
      merge('n', list({ n: '1', v: 'a' }, { n: '2', v: 'a' }), list({ n: '2', v: 'b' }, { n: '3', v: 'c' })),
      '{{n}}{{v}}',
      ['1a', '2b'],
    ],
  ])('%s', async (_, generator, text, expected) => {
    expect(await told(generator, text)).toEqual(expected);
  });

  test('the new globbing stops at a slash', async () => {
    expect(await told(files('sites/*/config.json'), '{{site.name}}', {}, true)).toEqual(['eu']);
  });
});

describe.concurrent('with Go templates', () => {
  test.each([
    [
      'a list of any values',
      list({ a: { b: [1, true] } }),
      '{{ toJson .a.b }} {{ .x.y }} {{ .x | default "none" }}',
      ['[1,true] <no value> none'],
    ],
    [
      'elementsYaml',
      matrix(list({ all: [{ n: 1 }, { n: 2 }] }), { list: { elementsYaml: '{{ toJson .all }}' } }),
      '{{ .n }}',
      ['1', '2'],
    ],
    [
      'a label that is missing',
      { clusters: { selector: { matchLabels: { region: 'us' } } } },
      '({{ index .metadata.labels "tier" }})',
      ['()'],
    ],
    [
      'clusters as one list',
      { clusters: { flatList: true } },
      '{{ range .clusters }}{{ .name | normalize }} {{ end }}',
      ['edge-eu us in-cluster '],
    ],
    ['folders', folders({}, WEB), '{{ .path.path }} {{ index .path.segments 0 }}', ['apps/web apps']],
    [
      'values of both generators',
      matrix(list({ n: 'x' }), { clusters: { ...GOLD, values: { a: '{{ .n }}', b: '{{ .name }}' } } }),
      '{{ .values.a }} {{ .values.b }}',
      ['x Edge_EU'],
    ],
    [
      'a clash, which the first wins',
      matrix(list({ a: { x: 1 } }), list({ a: { x: 2, y: 3 } })),
      '{{ toJson .a }}',
      ['{"x":1,"y":3}'],
    ],
    [
      'a matrix within a merge',
      merge('n', matrix(list({ n: 1 }), list({ v: 'a', w: 'a' })), list({ n: 1, v: 'b' })),
      '{{ .v }}{{ .w }}',
      ['ba'],
    ],
    [
      'slugify',
      list({ b: 'Feat/a long_branch.name' }),
      '{{ slugify .b }} {{ .b | slugify 13 }} {{ slugify 13 false .b }}',
      ['feat-a-long-branch-name feat-a-long feat-a-long-b'],
    ],
  ])('%s', async (_, generator, text, expected) => {
    expect(await told(generator, text, { goTemplate: true })).toEqual(expected);
  });

  test("a generator's template beats the set's, and the patch beats both, but for the project", async () => {
    const template = {
      metadata: { name: '{{ .n }}' },
      spec: { project: 'own', source: { path: 'set', repoURL: 'url' } },
    };
    const generator = {
      list: {
        elements: [{ n: 'a', prunes: true }],
        template: { spec: { project: '', source: { path: 'generator' } } },
      },
    };
    const templatePatch =
      'spec:\n  project: other\n  {{- if .prunes }}\n  syncPolicy: { automated: { prune: {{ .prunes }} } }\n  {{- end }}';
    const [application] = await generate(generator, { goTemplate: true, template, templatePatch });
    expect([application.metadata, application.spec]).toEqual([
      { name: 'a', namespace: 'argocd', finalizers: [FINALIZER] },
      { project: 'own', source: { path: 'generator', repoURL: 'url' }, syncPolicy: { automated: { prune: true } } },
    ]);
    const [preserving] = await generate(generator, {
      goTemplate: true,
      template,
      syncPolicy: { preserveResourcesOnDeletion: true },
    });
    expect(preserving.metadata.finalizers).toBeUndefined();
  });
});

const STRICT = { goTemplate: true, goTemplateOptions: ['missingkey=error'] };
const many = (key) => list(...Array.from({ length: 101 }, (_, at) => ({ [key]: String(at) })));

test.concurrent.each([
  [list({ a: 1 }), {}, /is no string/],
  [list({ a: '1' }), STRICT, /no entry for key "b"/],
  [matrix(list({ a: '1' }), list({ a: '2' })), {}, /both generators of a matrix give a/],
  [matrix(list({}), list({}), list({})), {}, /exactly two/],
  [merge('a', list({ a: '1' }, { a: '1' }), list()), {}, /the same a twice/],
  [matrix(many('a'), many('b')), {}, /limit of 10000 Applications/],
])('a set is refused: %#', async (generator, spec, message) => {
  await expect(told(generator, '{{ .b }}', spec)).rejects.toThrow(message);
});
