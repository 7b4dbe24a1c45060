import { KplanError } from '../objects/errors.js';
import { isList, isObject, objectAt, own, stringAt, type Json } from '../objects/json.js';
import { describeRef, type KubeObject } from '../objects/object.js';
import type { DryRunRequest, DryRunResult, ListQuery, RawRead, ResourceType, Wanted } from './cluster.js';
import { rootOf } from './discovery.js';
import { Forbidden, type ForbiddenRead } from './forbidden.js';
import type { Request } from './message.js';
import { failureOf, isSuccess, isVerdict, type Reply } from './reply.js';
import type { Transport } from './transport.js';

export interface Page {
  readonly items: readonly KubeObject[];
  /** The token for the next page. */
  readonly next: string | undefined;
}

const PAGE_SIZE = 500;
const METADATA_ONLY = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json';
const WRITES = {
  create: { method: 'POST', contentType: 'application/json' },
  replace: { method: 'PUT', contentType: 'application/json' },
  apply: { method: 'PATCH', contentType: 'application/apply-patch+yaml' },
  'strategic-patch': { method: 'PATCH', contentType: 'application/strategic-merge-patch+json' },
  'merge-patch': { method: 'PATCH', contentType: 'application/merge-patch+json' },
  'json-patch': { method: 'PATCH', contentType: 'application/json-patch+json' },
} as const;
/** Others, such as `exec` and `proxy`, ignore `dryRun`. */
const DRY_RUN_SUBRESOURCES = ['status', 'scale'];

function collectionOf(type: ResourceType, namespace: string | undefined): string[] {
  return [
    ...rootOf(type.apiVersion),
    ...(type.namespaced && namespace ? ['namespaces', namespace] : []),
    type.resource,
  ];
}

function describe({ type, namespace, name }: Wanted): string {
  return describeRef({ ...type, namespace: type.namespaced ? namespace : undefined, name });
}

function objectIn(reply: Reply): KubeObject | undefined {
  const { json } = reply;
  const isWhole = isObject(own(json, 'metadata')) && stringAt(json, 'kind') && own(json, 'kind') !== 'Status';
  return isSuccess(reply) && isWhole ? (json as KubeObject) : undefined;
}

function failedRead(reply: Reply, attempt: string, read: ForbiddenRead): KplanError {
  const failure = failureOf(reply, attempt);
  return failure.code === 'forbidden' ? new Forbidden([read], failure) : failure;
}

export async function getObject(transport: Transport, wanted: Wanted): Promise<KubeObject | null> {
  const { type, namespace, name } = wanted;
  // An object that leaves its name to the server is always new.
  if (name === '') return null;
  const reply = await transport.send({ segments: [...collectionOf(type, namespace), name] });
  const object = objectIn(reply);
  if (object) return object;
  // A proxy's 404, or the server's for a path that it does not know, says nothing about the object.
  const { status } = reply;
  const isAboutIt = status?.name === name || status?.kind === 'namespaces' || status?.message.includes(`"${name}"`);
  if (status?.code === 404 && isAboutIt) return null;
  throw failedRead(reply, `read ${describe(wanted)}`, { verb: 'get', type, namespace });
}

/** Undefined if the token has expired. Without a `limit`, the one page holds everything. */
export async function listPage(
  transport: Transport,
  type: ResourceType,
  query: ListQuery & { readonly limit?: number; readonly token?: string },
): Promise<Page | undefined> {
  const { namespace, labelSelector, fieldSelector, metadataOnly, limit, token } = query;
  const reply = await transport.send({
    segments: collectionOf(type, namespace),
    query: { labelSelector, fieldSelector, limit: limit?.toString(), continue: token },
    accept: metadataOnly ? METADATA_ONLY : undefined,
  });
  if (reply.code === 410 && token) return undefined;
  const items = own(reply.json, 'items');
  if (!isSuccess(reply) || !(isList(items) || items === null)) {
    const attempt = `list ${type.resource}${type.namespaced && namespace ? ` in ${namespace}` : ''}`;
    throw failedRead(reply, attempt, { verb: 'list', type, namespace });
  }
  const { apiVersion, kind } = type;
  const typed = (item: Json): KubeObject =>
    Object.assign(
      { apiVersion, kind },
      metadataOnly ? { metadata: objectAt(item, 'metadata') } : item,
    ) as unknown as KubeObject;
  return { items: (items ?? []).map(typed), next: stringAt(reply.json, 'metadata', 'continue') || undefined };
}

export async function listObjects(transport: Transport, type: ResourceType, query: ListQuery): Promise<KubeObject[]> {
  const pages: Page[] = [];
  const tokens = new Set<string | undefined>();
  for (let token: string | undefined; !tokens.has(token); token = pages.at(-1)?.next) {
    tokens.add(token);
    const page = await listPage(transport, type, { ...query, limit: PAGE_SIZE, token });
    if (!page) break;
    pages.push(page);
    if (!page.next) return pages.flatMap(({ items }) => items);
  }
  // Pages from before and after an expiry would not be one state of the cluster. client-go also starts over, unpaged.
  const whole = await listPage(transport, type, query);
  if (whole && !whole.next) return [...whole.items];
  throw new KplanError('unexpected-reply', `cannot list ${type.resource}: the list has no end`);
}

export function requestFor(read: Exclude<RawRead, { about: 'version' }>): Request {
  if (read.about === 'groups') return { segments: [read.root] };
  if (read.about === 'kinds') return { segments: rootOf(read.apiVersion) };
  const { apiVersion, namespace, resource, name, query } = read;
  const scope = namespace ? ['namespaces', namespace] : [];
  return { segments: [...rootOf(apiVersion), ...scope, resource, ...(name ? [name] : [])], query };
}

export async function dryRun(transport: Transport, request: DryRunRequest): Promise<DryRunResult> {
  const { type, namespace, name, verb, body, fieldManager, fieldValidation, force, subresource } = request;
  if (subresource && !DRY_RUN_SUBRESOURCES.includes(subresource)) throw new Error(`${subresource} has no dry run`);
  const existing = subresource ? [name, subresource] : [name];
  const target = verb === 'create' ? [] : existing;
  const sent: Request = {
    segments: [...collectionOf(type, namespace), ...target],
    query: { fieldManager, fieldValidation, force: verb === 'apply' ? String(force ?? false) : undefined },
    write: { ...WRITES[verb], body },
  };
  const reply = await transport.send(sent);
  const object = objectIn(reply);
  if (object) return { accepted: true, object, warnings: reply.warnings };
  if (reply.status && isVerdict(reply)) return { accepted: false, status: reply.status };
  throw failureOf(reply, `get a dry run of ${describe(request)}`);
}
