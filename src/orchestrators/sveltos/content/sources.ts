import { publicUrl } from '../../../host/net/download.js';
import { KplanError } from '../../../objects/errors.js';
import { stringAt } from '../../../objects/json.js';
import { describeRef, refOf, type KubeObject } from '../../../objects/object.js';
import { bytesAt } from '../../../objects/secret.js';
import { toBase64 } from '../../../objects/text.js';
import { noteLeaves } from '../../../secrets/ledger.js';
import { fetchArtifact } from '../../../sources/artifact.js';
import type { SourceRef } from '../model/profile-schema.js';
import type { ProfileScope } from '../model/scope.js';
import { follow, followData, type Reference } from './references.js';

export const FLUX_KINDS = ['GitRepository', 'OCIRepository', 'Bucket'];
const FLUX_VERSION = 'source.toolkit.fluxcd.io/v1';

/** What a policyRef or kustomizationRef points at. */
export type OpenedSource =
  /** A ConfigMap or a Secret. */
  | { readonly origin: 'data'; readonly label: string; readonly object: KubeObject }
  | FluxSource
  | { readonly origin: 'url'; readonly label: string; readonly bytes: Buffer };

interface FluxSource {
  readonly origin: 'flux';
  readonly label: string;
  readonly object: KubeObject;
  /** Its artifact. */
  readonly bytes: Buffer;
}

/** The object in the management cluster that the source is, unless it is a URL. */
export function objectOf(source: OpenedSource): KubeObject | undefined {
  return source.origin === 'url' ? undefined : source.object;
}

/** Null for an optional source that does not exist. */
export async function openSource(ref: SourceRef, scope: ProfileScope): Promise<OpenedSource | null> {
  const { kind = '', remoteURL } = ref;
  if (remoteURL) return openUrl(remoteURL, scope);
  if (FLUX_KINDS.includes(kind)) return openFluxSource({ ...ref, kind }, scope);
  const object = await followData({ ...ref, kind }, scope);
  return object && { origin: 'data', label: describeRef(refOf(object)), object };
}

/** Downloads the archive that Flux's source-controller has made. */
export async function openFluxSource(reference: Reference, scope: ProfileScope): Promise<FluxSource | null> {
  const object = await follow({ ...reference, apiVersion: FLUX_VERSION }, scope);
  if (!object) return null;
  const label = describeRef(refOf(object));
  const [url, digest] = ['url', 'digest'].map((field) => stringAt(object, 'status', 'artifact', field));
  if (!url) {
    throw new KplanError('source-unreachable', `${label}: Flux has not fetched it yet`, {
      hint: 'Check it with `flux get sources all`.',
    });
  }
  return {
    origin: 'flux',
    label,
    object,
    bytes: await fetchArtifact({ url, label, digest }, scope.downloads, scope.host.signal),
  };
}

async function openUrl(remote: NonNullable<SourceRef['remoteURL']>, scope: ProfileScope): Promise<OpenedSource> {
  const label = publicUrl(remote.url);
  if (!/^https?:\/\//.test(remote.url)) {
    throw new KplanError('source-unsupported', `${label}: kplan reads a remoteURL only over HTTP and HTTPS`, {
      hint: 'Reach an OCI artifact through a Flux OCIRepository.',
    });
  }
  const secret = remote.secretRef ? await follow({ kind: 'Secret', ...remote.secretRef }, scope) : null;
  const [token, username, password = '', authority] = ['token', 'username', 'password', 'caFile'].map((key) =>
    bytesAt(secret, key)?.toString().trim(),
  );
  const basic = username && toBase64(`${username}:${password}`);
  noteLeaves(scope.secrets, [token ?? null, password, basic ?? null]);
  const authorization = token ? `Bearer ${token}` : basic && `Basic ${basic}`;
  const login = { authorization, authority, insecure: remote.insecureSkipTLSVerify };
  return {
    origin: 'url',
    label,
    bytes: await fetchArtifact({ url: remote.url, label, login }, scope.downloads, scope.host.signal),
  };
}
