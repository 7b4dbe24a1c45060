// Finds the objects that carry an app's label.
import type { Discovery, ResourceType } from '../../cluster/cluster.js';
import { unlessForbidden } from '../../cluster/forbidden.js';
import type { Session } from '../../intent/tool.js';
import { firstOfEach } from '../../objects/grouping.js';
import { groupKindOf, groupOf, type KubeObject } from '../../objects/object.js';
import { compareText, firstAndCount } from '../../objects/text.js';
import { gatesOfDeleting } from '../../plan/data-kinds.js';
import { problemOf } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import { kappKey } from './marks.js';
import type { KappRun } from './prepare.js';

export type AppReader = Pick<Session, 'cluster' | 'optional'>;

export interface Labelled {
  readonly objects: readonly KubeObject[];
  readonly problems: readonly Problem[];
}

/** kapp never looks at these. */
const NEVER_LISTED = ['Event', 'ComponentStatus', 'CiliumIdentity.cilium.io'];

/** A kind that is in `input` is read at the version it has there. */
export async function findLabelled(
  input: readonly KubeObject[],
  run: KappRun,
  { cluster, optional }: AppReader,
): Promise<Labelled> {
  const { app, options } = run;
  if (app.isNew) return { objects: [], problems: [] };
  const labelSelector = `${app.label.key}=${app.label.value}`;
  const namespaces = new Set([
    run.namespace,
    ...app.namespaces,
    ...input.flatMap(({ metadata }) => metadata.namespace ?? []),
  ]);
  const forbidden = new Set<string>();

  const list = async (type: ResourceType): Promise<KubeObject[]> => {
    const purpose = { what: 'which objects the app has that kapp will delete', gates: gatesOfDeleting(type) };
    const within = (namespace?: string): Promise<KubeObject[]> => cluster.list(type, { namespace, labelSelector });
    // Where it may not search all namespaces, kapp searches those that the app is known to use.
    const everywhere = options.searchesAllNamespaces && type.namespaced ? await unlessForbidden(within()) : undefined;
    if (everywhere) return everywhere;
    const searched = type.namespaced ? [...namespaces] : [undefined];
    const lists = await Promise.all(searched.map((namespace) => optional.ifAllowed(within(namespace), purpose)));
    if (lists.includes(undefined)) forbidden.add(type.resource);
    return lists.flatMap((items) => items ?? []);
  };
  const found = (await Promise.all(typesToSearch(input, run).map(list))).flat();
  // Some aggregated APIs ignore selectors, and one object may be served by two groups.
  const owned = found.filter(({ metadata }) => metadata.labels?.[app.label.key] === app.label.value);
  const objects = firstOfEach(owned, (object) => object.metadata.uid ?? kappKey(object));
  return {
    objects: objects.sort((a, b) => compareText(kappKey(a), kappKey(b))),
    problems: forbidden.size > 0 ? [unlisted([...forbidden].sort())] : [],
  };
}

function typesToSearch(input: readonly KubeObject[], { app, options, discovery }: KappRun): ResourceType[] {
  const recorded = (app.kinds ?? []).flatMap(({ group, kind }) => discovery.preferred(group, kind) ?? []);
  const pods = options.appliesIgnored ? podsIn(discovery) : [];
  const others = options.searchesAllKinds || !app.kinds ? discovery.types : pods;
  const types = [...input.flatMap((object) => discovery.find(object) ?? []), ...recorded, ...others];
  return firstOfEach(types, groupKindOf).filter(
    (type) => type.verbs.includes('list') && !NEVER_LISTED.includes(groupKindOf(type)),
  );
}

/** kapp always lists Pods, to follow their logs; only --apply-ignored lets it act on what it finds. */
function podsIn({ types }: Discovery): ResourceType[] {
  return types.filter(({ apiVersion, kind }) => kind === 'Pod' && groupOf(apiVersion) === '');
}

const MOST_NAMED = 5;

function unlisted(resources: readonly string[]): Problem {
  const named = firstAndCount(resources, MOST_NAMED) + (resources.length > MOST_NAMED ? ' kinds' : '');
  return problemOf('list-forbidden', `no permission to list ${named}, so the plan shows no deletions there`, {
    hint: 'With the same credentials kapp skips them too; with stronger ones it may delete more.',
  });
}
