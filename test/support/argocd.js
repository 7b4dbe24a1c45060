// A cluster with Argo CD's settings and the namespace `shop`, and a checkout to plan on it.
import { argoSettings, namespace, project } from './argocd-objects.js';
import { checkout, plannedIn, restore } from './gitops.js';

/** `base` is what origin/main holds, and `live` what the cluster does. An object in `live` takes the place of a usual one. */
export async function argoRepository(cluster, base, live) {
  const all = [namespace('argocd'), namespace('shop'), argoSettings(), project('default'), ...live];
  const byName = new Map(all.map((one) => [[one.kind, one.metadata.namespace, one.metadata.name].join(), one]));
  await restore(cluster, [...byName.values()]);
  const work = await checkout(cluster, ({ write }) => write({ README: '', ...base }));
  return { ...work, planned: (words = [], options) => plannedIn(work, ['argocd', ...words], options) };
}
