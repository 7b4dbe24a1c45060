// Plans made by hand, for the tests of the formats.
import { differences } from '../../../src/objects/differences.js';
import { refOf } from '../../../src/objects/object.js';
import { formatPath } from '../../../src/objects/path.js';
import { EFFECTS } from '../../../src/plan/types.js';

export function object(kind, name, body = {}, metadata = {}) {
  const apiVersion = { Deployment: 'apps/v1', Role: 'rbac.authorization.k8s.io/v1', Widget: 'example.com/v1' }[kind];
  return { apiVersion: apiVersion ?? 'v1', kind, metadata: { name, namespace: 'shop', ...metadata }, ...body };
}

/** `causes` gives the cause and manager of fields by path; the others are edits. */
export function change(before, after, { causes = {}, ...rest } = {}) {
  const fields = (before && after ? differences(before, after) : []).map((one) => ({
    path: formatPath(one.path),
    ...(one.before !== undefined && { before: one.before }),
    ...(one.after !== undefined && { after: one.after }),
    cause: 'edit',
    ...(one.reordered && { reordered: true }),
    ...causes[formatPath(one.path)],
  }));
  const ofExisting = after ? 'update' : 'delete';
  const action = before ? ofExisting : 'create';
  const usual = { outcome: 'applied', evidence: 'server', unknown: [], effects: [] };
  return { ...refOf(after ?? before), action, ...usual, before, after, submitted: after, fields, ...rest };
}

export function unchanged(kind, name, rest = {}) {
  return change(null, object(kind, name), { action: 'unchanged', after: null, submitted: null, ...rest });
}

export function target(parts = {}) {
  return { cluster: 'prod', complete: true, releases: [], changes: [], drift: [], hooks: [], problems: [], ...parts };
}

export function planOf(...targets) {
  return { formatVersion: 1, mode: 'server', targets };
}

export function release(before, after, rest = {}) {
  const state = (parts, revision) => parts && { chart: 'shop', version: '1.0.0', revision, values: {}, ...parts };
  const ofExisting = after ? 'upgrade' : 'uninstall';
  const action = before ? ofExisting : 'install';
  return { name: 'shop', namespace: 'shop', action, before: state(before, 3), after: state(after, 4), ...rest };
}

const labelled = (version) => ({ labels: { app: 'shop', 'helm.sh/chart': `shop-${version}` } });
const env = (...names) => names.map((name) => ({ name, value: name.toLowerCase() }));

function deployment(version, replicas, container) {
  const pod = { containers: [{ name: 'main', ...container, resources: { limits: { cpu: '1', memory: '1Gi' } } }] };
  const spec = { replicas, selector: { matchLabels: { app: 'shop' } }, template: { spec: pod } };
  return object('Deployment', 'web', { spec }, labelled(version));
}

const settings = (level) =>
  ['[server]', 'port = 80', 'host = shop', 'tls = off', '', '[log]', `level = ${level}`, 'format = json', ''].join(
    '\n',
  );
const role = (...verbs) => object('Role', 'reader', { rules: [{ apiGroups: [''], resources: ['pods'], verbs }] });

/** One upgrade with something of everything. */
export function upgradePlan() {
  const relabelled = (kind, name, before, after = before) =>
    change(object(kind, name, before, labelled('1.0.0')), object(kind, name, after, labelled('1.1.0')));
  const container = 'spec.template.spec.containers[name=main]';
  return planOf(
    target({
      releases: [
        release(
          { appVersion: 'v1', values: { image: { tag: 'v1' }, replicas: 3, password: '(sensitive, old)' } },
          {
            version: '1.1.0',
            appVersion: 'v2',
            values: { image: { tag: 'v2' }, replicas: 2, password: '(sensitive, new)' },
          },
        ),
      ],
      changes: [
        relabelled('ServiceAccount', 'web'),
        relabelled('ServiceAccount', 'worker'),
        relabelled(
          'Secret',
          'db',
          { data: { user: '(sensitive)', password: '(sensitive, old)' } },
          { data: { user: '(sensitive)', password: '(sensitive, new)' } },
        ),
        relabelled(
          'ConfigMap',
          'settings',
          { data: { 'shop.ini': settings('info') } },
          { data: { 'shop.ini': settings('debug') } },
        ),
        change(role('get'), role('get', 'delete'), {
          effects: ['widens-rbac'],
          evidence: 'local',
          unverified: 'no permission for a dry run',
        }),
        change(
          null,
          object('Service', 'web', { spec: { clusterIP: '10.0.0.7', ports: [{ port: 80, name: 'http' }] } }),
          { unknown: ['/spec/clusterIP'] },
        ),
        change(
          deployment('1.0.0', 3, { image: 'shop:v1', env: env('A', 'B', 'C'), readinessProbe: { periodSeconds: 99 } }),
          deployment('1.1.0', 2, {
            image: 'shop:v2',
            env: env('C', 'A', 'B'),
            readinessProbe: { periodSeconds: 5 },
            imagePullPolicy: 'IfNotPresent',
          }),
          {
            effects: ['scales-down', 'restarts-pods'],
            source: 'shop/templates/web.yaml',
            causes: {
              [`${container}.readinessProbe.periodSeconds`]: { cause: 'drift-reverted', manager: 'kubectl-edit' },
              [`${container}.imagePullPolicy`]: { cause: 'server' },
            },
          },
        ),
        unchanged('ConfigMap', 'quiet'),
        change(object('PersistentVolumeClaim', 'cache', { spec: { volumeName: 'pv-1' } }), null, {
          effects: ['loses-data'],
        }),
        change(object('Widget', 'kept', { size: 9007199254740993n }), null, { action: 'orphan' }),
      ],
      drift: [
        {
          ...refOf(object('ConfigMap', 'quiet')),
          fields: [
            { path: 'data.mode', desired: 'fast', live: 'slow', manager: 'kubectl-patch' },
            { path: 'metadata.labels.team', live: 'a' },
          ],
        },
      ],
      hooks: [
        {
          apiVersion: 'batch/v1',
          kind: 'Job',
          namespace: 'shop',
          name: 'migrate',
          event: 'pre-upgrade',
          weight: -5,
          deletePolicies: ['hook-succeeded'],
        },
      ],
      problems: [
        {
          severity: 'warning',
          code: 'random-value',
          message: 'The password is random, and will rotate.',
          object: refOf(object('Secret', 'db')),
          path: 'data.password',
          hint: 'Set it in the values.',
        },
      ],
      hidden: { objects: 1, fields: 2 },
    }),
  );
}

export function failingPlan() {
  const scaled = (replicas) => object('Deployment', 'web', { spec: { replicas } });
  const problem = {
    severity: 'error',
    code: 'field-conflict',
    message: 'Another manager owns this field.',
    object: refOf(scaled(1)),
    path: 'spec.replicas',
    manager: 'kubectl-scale',
    hint: 'Pass --force-conflicts to take it.',
  };
  const changes = [
    change(scaled(5), scaled(2), { outcome: 'rejected', effects: ['scales-down'] }),
    change(object('ConfigMap', 'old', { data: { a: '1' } }), null, { outcome: 'not-reached' }),
  ];
  return planOf(target({ changes, problems: [problem] }));
}

/** `count` clusters alike, then one that differs, one without changes and one that cannot be reached. */
export function fleetPlan(count = 4) {
  const profile = 'ClusterProfile/shop';
  const member = (name, replicas, index) =>
    target({
      cluster: `fleet/${name}`,
      profile,
      releases: [release({ values: { replicas: 1, cluster: name } }, { values: { replicas, cluster: name } })],
      changes: [
        change(...[1, replicas].map((n) => object('Deployment', 'web', { spec: { replicas: n } })), {
          release: 'shop/shop',
        }),
        change(null, object('Service', 'web', { spec: { clusterIP: `10.0.0.${index}` } }), {
          unknown: ['/spec/clusterIP'],
          release: 'shop/shop',
        }),
        change(object('Widget', 'stale', { size: index }), null),
        unchanged('Widget', 'steady'),
      ],
    });
  const problem = {
    severity: 'error',
    code: 'cluster-unreachable',
    message: 'The cluster did not answer.',
    hint: 'Check the network.',
  };
  return planOf(
    ...Array.from({ length: count }, (_, index) => member(`edge-${index + 1}`, 2, index)),
    member('big', 9, 99),
    target({ cluster: 'fleet/done', profile, releases: [release({}, {}, { action: 'none' })] }),
    target({ cluster: 'fleet/lost', profile, complete: false, problems: [problem] }),
  );
}

export const AWKWARD = '</script></summary><img src=x> ``` ` [a](b) @team \x1b[31m\x9b\u202e\u2066\r\0 | *b*';

/** A failing plan with `text` in every place that takes any. */
export function awkwardPlan(text = AWKWARD) {
  const thing = (value) => ({
    apiVersion: `x.${text}/v1`,
    kind: text,
    metadata: { name: `${text}\n# ${text}`, namespace: text },
    data: { [text]: value, block: `\`\`\`\n${value}\n\`\`\`\n`, list: [{ name: text, value }] },
  });
  const ref = refOf(thing(''));
  const workload = (index, value) => {
    const container = { name: text, image: value, resources: { limits: { cpu: value } } };
    const spec = { replicas: value, type: value, template: { spec: { containers: [container] } } };
    const rules = [{ verbs: [value], resources: [text] }];
    return object('Deployment', `${text}${index}`, { spec, rules }, { labels: { version: `1${value}` } });
  };
  const causes = { 'data.block': { cause: 'drift-reverted', manager: text } };
  const parts = {
    profile: text,
    releases: [release({ chart: text, values: { [text]: 1 } }, { version: text, values: { a: text } }, { name: text })],
    changes: [
      change(thing('old'), thing(text), { causes, unverified: text, source: text, effects: ['loses-data', text] }),
      change(null, { ...thing(text), kind: 'New' }),
      ...[1, 2, 3].map((index) => change(workload(index, 'old'), workload(index, text), { effects: EFFECTS })),
    ],
    drift: [{ ...ref, fields: [{ path: text, live: text, manager: text }] }],
    hooks: [{ ...ref, event: text, weight: 0, deletePolicies: [text] }],
    problems: [
      { severity: 'error', code: text, message: `${text}\n\`\`\`\n${text}`, object: ref, path: text, hint: text },
    ],
  };
  return planOf(target({ cluster: text, ...parts }), target({ cluster: 'zone', ...parts, hooks: [] }));
}

/** Each object has an edit of its own, which also differs between clusters. */
export function largePlan(clusters, objects) {
  const side = (index, value) => object('ConfigMap', `config-${index}`, { data: { value } });
  const changesIn = (cluster) =>
    Array.from({ length: objects }, (_, index) => change(side(index, 'old'), side(index, `new-${cluster}-${index}`)));
  return planOf(...Array.from({ length: clusters }, (_, at) => target({ cluster: `c-${at}`, changes: changesIn(at) })));
}
