// Reads tags, manifests and layers from an OCI registry.
import { createHash } from 'node:crypto';
import type { Host } from '../host/host.js';
import { download, HttpRefusal, publicUrl, type Login } from '../host/net/download.js';
import { KplanError } from '../objects/errors.js';
import { listAt, stringAt, type Json } from '../objects/json.js';
import { parseJson } from '../objects/json-text.js';
import { decodeText } from '../objects/text.js';

export interface OciRepository {
  /** oci://host/path */
  readonly url: string;
  readonly plainHttp: boolean;
  readonly login: Login;
}

export interface OciArtifact {
  /** Of the manifest: `sha256:…`. */
  readonly digest: string;
  /** The first layer of that media type or, with none given, the first of all. */
  layer(mediaType: string | undefined): Promise<Buffer>;
}

export interface OciClient {
  tags(): Promise<string[]>;
  /** By a tag or a digest. */
  artifact(reference: string): Promise<OciArtifact>;
}

const MANIFEST_TYPES =
  'application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json';
const TAGS_IN_A_PAGE = 1000;
/** Registries cut a page at sizes of their own, but none below this. */
const SHORTEST_FULL_PAGE = 100;

export function ociClient({ url, plainHttp, login }: OciRepository, host: Host): OciClient {
  if (!URL.canParse(url)) {
    throw new KplanError('source-unreachable', `${publicUrl(url)} is not a URL`, { hint: 'Write oci://HOST/PATH.' });
  }
  const { host: registry, pathname } = new URL(url);
  const server = registry === 'docker.io' ? 'registry-1.docker.io' : registry;
  const root = `${plainHttp ? 'http' : 'https'}://${server}/v2${pathname.replace(/\/$/, '')}`;
  let bearer: string | undefined;
  const get = async (tail: string, accept?: string): Promise<Buffer> => {
    const send = (): Promise<Buffer> =>
      download(`${root}/${tail}`, host, { ...login, accept, ...(bearer && { authorization: bearer }) });
    try {
      return await send();
    } catch (error) {
      const refusal = error instanceof KplanError && error.cause instanceof HttpRefusal ? error.cause : undefined;
      if (!refusal?.challenge.startsWith('Bearer ')) throw error;
      bearer = await tokenFor(refusal.challenge, login, host);
      return send();
    }
  };
  const tagsAfter = async (known: readonly string[]): Promise<string[]> => {
    const last = known.length > 0 ? `&last=${encodeURIComponent(known.at(-1) ?? '')}` : '';
    const page = listAt(jsonIn(await get(`tags/list?n=${TAGS_IN_A_PAGE}${last}`), url), 'tags').map(String);
    const all = [...new Set([...known, ...page])];
    return page.length >= SHORTEST_FULL_PAGE && all.length > known.length ? tagsAfter(all) : all;
  };
  return {
    tags: () => tagsAfter([]),
    async artifact(reference) {
      const manifest = await get(`manifests/${encodeURI(reference)}`, MANIFEST_TYPES);
      const layers = listAt(jsonIn(manifest, url), 'layers');
      return {
        digest: `sha256:${createHash('sha256').update(manifest).digest('hex')}`,
        layer(mediaType) {
          const layer = layers.find((one) => !mediaType || stringAt(one, 'mediaType') === mediaType);
          const digest = stringAt(layer, 'digest');
          if (digest) return get(`blobs/${encodeURI(digest)}`);
          throw new KplanError('source-unreachable', `${url}:${reference} has no layer of the type ${mediaType}`);
        },
      };
    },
  };
}

async function tokenFor(challenge: string, login: Login, host: Host): Promise<string> {
  const parameters = new Map([...challenge.matchAll(/(\w+)="([^"]*)"/g)].map(([, name, value]) => [name, value]));
  const [realm = '', service = '', scope = ''] = ['realm', 'service', 'scope'].map((name) => parameters.get(name));
  const answer = jsonIn(await download(`${realm}?${new URLSearchParams({ service, scope })}`, host, login), realm);
  return `Bearer ${stringAt(answer, 'token') ?? stringAt(answer, 'access_token')}`;
}

function jsonIn(bytes: Buffer, url: string): Json {
  try {
    return parseJson(decodeText(bytes));
  } catch {
    throw new KplanError('source-unreachable', `${url} does not answer as a registry does`, { hint: 'Check the URL.' });
  }
}
