// APIs that a stock server does not have. A proxy rewrites a real server's answers to stand for them.
import { expect, test } from 'vitest';
import { useCluster, workspace } from '../../support/cluster.js';
import { configMap } from '../../support/objects.js';
import { proxyBefore } from '../../support/servers.js';
import { objectOf } from '../../support/steps.js';

const cluster = useCluster();
const APPLY = ['kubectl', 'apply', '-f', 'a.yaml'];

/** The options that send kplan, or the real kubectl, through the rewriting proxy. */
async function behind(work, { inward = String, outward }) {
  const proxy = await proxyBefore(cluster, async (request, response, forward) => {
    request.body = Buffer.from(inward(String(request.body)));
    const accept = request.headers.accept?.replace(/application\/vnd.kubernetes.protobuf,?/, '') || 'application/json';
    const sent = { accept, 'accept-encoding': 'identity', 'content-length': request.body.length };
    const { status, headers, body } = await forward({ url: inward(request.url), headers: sent });
    const isText = /json|text/.test(headers['content-type']);
    response.writeHead(status, headers).end(isText ? outward(String(body), request.url) : body);
    return true;
  });
  const context = { namespace: work.namespace };
  const options = (as) => ({ env: { KUBECONFIG: proxy.kubeconfig({ as, context }), XDG_CACHE_HOME: work.dir } });
  return { planner: options('planner'), admin: options('admin') };
}

test('an aggregated API gets a strategic patch, if its schema offers one', async () => {
  const cronJob = (containers) => {
    const template = { spec: { restartPolicy: 'Never', containers } };
    const spec = { schedule: '0 0 * * *', jobTemplate: { spec: { template } } };
    return objectOf('jobs.example.com/v1', 'CronJob', 'a', { spec });
  };
  const containersOf = ({ spec }) => spec.jobTemplate.spec.template.spec.containers.map(({ image }) => image);
  const work = await workspace(cluster, { files: { 'a.yaml': [cronJob([{ name: 'main', image: 'app:1' }])] } });
  const { planner, admin } = await behind(work, {
    inward: (text) => text.replaceAll('jobs.example.com', 'batch'),
    outward: (text) =>
      text
        .replaceAll('batch/v1', 'jobs.example.com/v1')
        .replace(/("group"|"name"): ?"batch"/g, '$1:"jobs.example.com"'),
  });
  await work.mustRun(APPLY, admin);
  const value = { name: 'sidecar', image: 'sidecar:1' };
  const patch = JSON.stringify([{ op: 'add', path: '/spec/jobTemplate/spec/template/spec/containers/-', value }]);
  await work.kubectl(['patch', 'cronjob', 'a', '--type=json', '--patch', patch]);

  work.write({ 'a.yaml': [cronJob([{ name: 'main', image: 'app:2' }])] });
  const { target } = await work.plan(APPLY, planner);
  await work.mustRun(APPLY, admin);
  expect(containersOf(await work.get('cronjob', 'a'))).toEqual(['app:2', 'sidecar:1']);
  expect(containersOf(target.changes[0].after)).toEqual(['app:2', 'sidecar:1']);
});

test('of two resources of one kind, the last is used', async () => {
  const work = await workspace(cluster, { files: { 'a.yaml': [configMap('a', { size: 'large' })] } });
  await work.apply([configMap('a', { size: 'small' })]);
  const responseKind = { group: '', version: 'v1', kind: 'ConfigMap' };
  const twin = { resource: 'processed', singularResource: '', responseKind, scope: 'Namespaced', verbs: ['create'] };
  const { planner, admin } = await behind(work, {
    outward(text, url) {
      if (url.split('?')[0] !== '/api') return text;
      const discovery = JSON.parse(text);
      discovery.items[0].versions[0].resources.unshift(twin);
      return JSON.stringify(discovery);
    },
  });
  const { status, target } = await work.plan(APPLY, planner);
  expect([status, target.changes[0].action]).toEqual([0, 'update']);
  await work.mustRun(APPLY, admin);
  expect((await work.get('configmap', 'a')).data).toEqual(target.changes[0].after.data);
});
