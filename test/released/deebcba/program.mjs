// Uses each function and option of the library, and prints what a caller would act on. It runs where script.sh does.
import { exitCodeOf, KplanError, plan, render } from 'kplan';

const print = (what, value) => console.log(`${what}: ${JSON.stringify(value)}`);
const changesIn = ({ targets }) =>
  targets.flatMap(({ changes }) =>
    changes.map(({ action, kind, name, fields, effects }) => [action, kind, name, fields.length, ...effects].join(' ')),
  );
const UPGRADE = ['helm', 'upgrade', 'shop', 'shop', '-f', 'release-2.yaml'];

const activities = [];
const upgrade = await plan(UPGRADE, {
  signal: AbortSignal.timeout(120_000),
  timeoutMs: 120_000,
  cwd: process.cwd(),
  env: process.env,
  config: false,
  onProgress: ({ activity }) => activities.push(activity),
});
print('version and mode', [upgrade.formatVersion, upgrade.mode]);
print('changes', changesIn(upgrade));
print('progress', activities.length > 0);
for (const policy of [{}, { detailedExitcode: true }, { failOn: ['delete'] }, { failOn: ['loses-data'] }]) {
  print(`exit for ${JSON.stringify(policy)}`, exitCodeOf(upgrade, policy));
}
for (const format of ['text', 'diff', 'table', 'json', 'yaml', 'markdown', 'html', 'raw-diff', 'values']) {
  const drawn = render(upgrade, { format, color: false, context: 3, yamlState: 'desired', maxSize: 60_000 });
  print(`${format} names the release, and a secret`, [drawn.includes('shop'), drawn.includes('example-only')]);
}

const narrowed = await plan(UPGRADE, {
  mode: 'three-way',
  contexts: ['*'],
  concurrency: 1,
  showSecrets: true,
  ignore: ['spec.template'],
  filter: ['select(.kind != "ConfigMap")'],
  ignoreManager: ['tuner'],
  onlyOwned: true,
  mask: ['data.none'],
  onlyKind: ['Secret', 'Deployment', 'ConfigMap'],
  onlyNamespace: ['*'],
  onlyName: ['shop'],
  onlyAction: ['update'],
});
print('narrowed', changesIn(narrowed));

const stdin = 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: note }\n';
print('from standard input', changesIn(await plan(['kubectl', 'apply', '-f', '-'], { stdin })));
print('a command that fails', exitCodeOf(await plan(['helm', 'install', 'shop', 'shop']), {}));
const error = await plan(['files', 'absent.yaml', 'release-2.yaml']).catch((thrown) => thrown);
print('no plan', [error instanceof KplanError, error.code]);
