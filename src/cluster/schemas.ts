import { once } from '../objects/grouping.js';
import { isObject, own, stringAt, type Json } from '../objects/json.js';
import type { Cluster, TypeSchema } from './cluster.js';
import { rootOf } from './discovery.js';
import { publishedSchema } from './openapi.js';
import { failureOf, isSuccess, type Reply } from './reply.js';
import type { SchemaCache } from './schema-cache.js';
import type { Transport } from './transport.js';

/** Fetches the index once, and a group's document only when a kind in it is asked for and the cache lacks it. */
export function schemaReader(transport: Transport, cache: SchemaCache): Cluster['schemaOf'] {
  let index: Promise<Json | undefined> | undefined;
  const documents = new Map<string, Promise<Json | undefined>>();
  const schemas = new Map<string, Promise<TypeSchema | undefined>>();

  const readDocument = async (apiVersion: string): Promise<Json | undefined> => {
    index ??= transport
      .send({ segments: ['openapi', 'v3'] })
      .then((reply) => published(reply, "the cluster's schemas"));
    const root = rootOf(apiVersion);
    const url = stringAt(await index, 'paths', root.join('/'), 'serverRelativeURL');
    if (url === undefined) return undefined;
    const hash = /[?&]hash=(\w+)/.exec(url)?.[1] ?? '';
    const cached = cache.read(hash);
    if (cached) return cached;
    // Asked without its hash, the server never redirects to a newer one.
    const reply = await transport.send({ segments: ['openapi', 'v3', ...root] });
    if (isSuccess(reply)) cache.write(hash, reply.text);
    return published(reply, `the schemas of ${apiVersion}`);
  };

  return (type) =>
    once(schemas, `${type.apiVersion} ${type.kind}`, async () => {
      const document = await once(documents, type.apiVersion, () => readDocument(type.apiVersion));
      return document === undefined ? undefined : publishedSchema(document, type);
    });
}

function published(reply: Reply, what: string): Json | undefined {
  if (reply.code === 404) return undefined;
  if (isSuccess(reply) && isObject(reply.json) && own(reply.json, 'paths') !== undefined) return reply.json;
  throw failureOf(reply, `read ${what}`);
}
