import { KplanError } from '../objects/errors.js';
import { once } from '../objects/grouping.js';
import type { KubeObject } from '../objects/object.js';
import type { ListQuery, ResourceType, Wanted } from './cluster.js';
import { allReads } from './forbidden.js';
import { getObject, listPage, type Page } from './requests.js';
import type { Transport } from './transport.js';

/** Refusals of a list that say nothing about whether its objects can be read one by one. */
const LIST_ONLY_FAULTS = ['forbidden', 'request-refused', 'unexpected-reply', 'limit-exceeded'];

/** One for each kind in each namespace. */
export type Listings = Map<string, Promise<Listing>>;

function keyOf({ type, namespace = '' }: Pick<Wanted, 'type' | 'namespace'>): string {
  return `${type.apiVersion} ${type.resource} ${type.namespaced ? namespace : ''}`;
}

/**
 * Reads many objects of one kind in one namespace with a single list, which costs the server far less than as many
 * gets. The list is cut off at about twice the number wanted, so a huge kind is never downloaded for a few objects;
 * whatever it did not reach is read by name. `kept` gets each list, for `listedEarlier`.
 */
export async function getObjects(
  transport: Transport,
  wanted: readonly Wanted[],
  kept: Listings,
): Promise<(KubeObject | null)[]> {
  const counts = new Map<string, number>();
  for (const one of wanted) counts.set(keyOf(one), (counts.get(keyOf(one)) ?? 0) + 1);

  // What is read now may be newer than what was listed before.
  for (const key of counts.keys()) kept.delete(key);
  return allReads(
    wanted.map(async (one) => {
      const key = keyOf(one);
      const count = counts.get(key) ?? 0;
      if (count < fewestWorthListing(one.type)) return getObject(transport, one);
      const { byName, complete } = await once(kept, key, () => listSome(transport, one, count));
      return byName.get(one.name) ?? (complete ? null : getObject(transport, one));
    }),
  );
}

/** The answer to a query, if it accepts an earlier one and a listing holds just what it asks for. */
export async function listedEarlier(
  kept: Listings,
  type: ResourceType,
  { namespace, acceptsEarlier, labelSelector, fieldSelector, metadataOnly }: ListQuery,
): Promise<KubeObject[] | undefined> {
  if (!acceptsEarlier || labelSelector || fieldSelector || metadataOnly) return undefined;
  const listing = await kept.get(keyOf({ type, namespace }))?.catch(() => undefined);
  return listing?.complete ? [...listing.byName.values()] : undefined;
}

function fewestWorthListing({ kind, namespaced, verbs }: ResourceType): number {
  // Definitions run to a megabyte each.
  if (!verbs.includes('list') || kind === 'CustomResourceDefinition') return Infinity;
  // Most cluster-wide objects are someone else's, and among Secrets are Helm's large records.
  return !namespaced || kind === 'Secret' ? 40 : 4;
}

interface Listing {
  readonly byName: ReadonlyMap<string, KubeObject>;
  /** Whether an object that is not here does not exist. */
  readonly complete: boolean;
}

async function listSome(transport: Transport, { type, namespace }: Wanted, count: number): Promise<Listing> {
  let page: Page | undefined;
  try {
    page = await listPage(transport, type, { namespace, limit: 2 * count + 10 });
  } catch (error) {
    if (!(error instanceof KplanError && LIST_ONLY_FAULTS.includes(error.code))) throw error;
  }
  return {
    byName: new Map(page?.items.map((item) => [item.metadata.name, item])),
    complete: page !== undefined && page.next === undefined,
  };
}
