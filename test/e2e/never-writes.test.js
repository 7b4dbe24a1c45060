// Every command, mode and format, with the flags likeliest to turn a preview into a deploy, before an audited server.
// The fleet's and the controller's own tests hold the same check for them.
import { describe, expect, test } from 'vitest';
import { MODES } from '../../src/plan/types.js';
import { FORMATS } from '../../src/report/options.js';
import { isWrite, watchRequests } from '../support/audit.js';
import { useCluster, workspace } from '../support/cluster.js';
import { chartFiles } from '../support/folders.js';
import { configMap, deployment, secret } from '../support/objects.js';
import { lacksFlagIn } from '../support/versions.js';
import { definition, widget } from '../support/widgets.js';

const cluster = useCluster();
const hook = configMap(
  'hook',
  {},
  { annotations: { 'helm.sh/hook': 'pre-install,pre-upgrade,pre-rollback,pre-delete' } },
);
const marked = { labels: { set: 'a' } };
const FILES = {
  ...chartFiles('old', [hook, configMap('goes'), deployment('web')]),
  ...chartFiles('new', [hook, secret('comes', { k: 'v' }), deployment('web', { replicas: 2 })]),
  ...chartFiles('crds', [widget('unwritten.kplan.test', {})]),
  'crds/crds/crd.yaml': [definition('unwritten.kplan.test', {})],
  'old.yaml': [configMap('a', { k: '1' }, marked), configMap('b', {}, marked)],
  'new.yaml': [configMap('a', { k: '2' }, marked), configMap('c', {}, marked)],
};

const HELM = [
  'helm upgrade app ./new --dry-run=none',
  'helm upgrade app ./new --dry-run=false --install --atomic',
  'helm --dry-run=none upgrade --force --cleanup-on-fail --history-max=1 -- app ./new',
  'helm upgrade app ./new --description --dry-run=none --hide-secret -o yaml',
  'helm upgrade app ./new --dry-run --set=a=--dry-run=none --wait',
  'helm install other ./crds --dry-run=none --create-namespace -n fresh',
  'helm install app ./new --replace --take-ownership --dry-run=false',
  'helm install --generate-name ./new',
  'helm upgrade app ./old --dry-run=none',
  'helm rollback app 1 --dry-run=false --force',
  'helm uninstall app --dry-run=false',
];
const OTHERS = [
  'kubectl apply -f new.yaml --dry-run=none --prune -l set=a',
  'kubectl apply -f new.yaml --server-side --force-conflicts',
  'kubectl apply -f new.yaml --force',
  'kubectl apply -f new.yaml --prune --applyset=set -n default',
  'kubectl create -f new.yaml',
  'kubectl replace -f new.yaml --force',
  'kubectl delete -f old.yaml --now',
  'kubectl delete all,configmaps --all',
  'kapp deploy -a app -f new.yaml --yes',
  'kapp delete -a label:set=a --yes',
  '--contexts * helm upgrade app ./new --dry-run=none',
];
/** These take no options of kplan's, or must be refused. */
const AS_THEY_ARE = {
  'diff upgrade app ./new --three-way-merge --dry-run=false': 0,
  'diff upgrade other ./new --install --mode server --take-ownership': 0,
  'diff rollback app 1': 0,
  'diff revision app 1 2': 0,
  'helm upgrade app ./new -- --dry-run=none': 1,
  'helm upgrade app -- --dry-run=none': 1,
  'helm test app': 1,
};

describe.each([
  [3, HELM],
  [4, [...HELM, ...OTHERS]],
])('with Helm %i', (helm, all) => {
  test('nothing is written', async () => {
    const lines = all.filter((line) => !lacksFlagIn(line, helm));
    const work = await workspace(cluster, { helm, files: FILES });
    await work.helm(['install', 'app', './old']);
    await work.helm(['upgrade', 'app', './old', '--set', 'again=yes']);
    await work.kubectl(['apply', '-f', 'old.yaml']);
    const requests = watchRequests(cluster);
    const env = { KUBECTL_APPLYSET: 'true' };

    // A format is drawn after the last request, so the formats take turns rather than multiply the runs.
    for (const [index, line] of lines.entries()) {
      const runs = MODES.map((mode, at) =>
        work.kplan(['--mode', mode, '-o', FORMATS[(index * MODES.length + at) % FORMATS.length], ...line.split(' ')], {
          env,
        }),
      );
      for (const { status, stderr } of await Promise.all(runs)) expect([0, 3], `${line}: ${stderr}`).toContain(status);
    }
    for (const [line, status] of Object.entries(AS_THEY_ARE)) {
      const expected = lacksFlagIn(line, helm) ? 1 : status;
      expect((await work.kplan(line.split(' '))).status, line).toBe(expected);
    }

    const sent = requests().filter(({ user }) => user === 'planner');
    expect(sent.filter(isWrite)).toEqual([]);
    expect(sent.map(({ verb }) => verb)).toEqual(expect.arrayContaining(['create', 'patch', 'update']));
    expect(sent.filter(({ agent }) => agent !== 'kplan')).toEqual([]);
  });
});
