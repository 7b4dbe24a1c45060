import type { Host } from '../host/host.js';
import { download, publicUrl, type Login } from '../host/net/download.js';
import { hasCode, KplanError } from '../objects/errors.js';
import type { Downloads } from './download-cache.js';

/** A file or an archive at a URL. */
export interface Artifact {
  readonly url: string;
  /** Names it in errors. */
  readonly label: string;
  /** Tells apart the artifacts that Flux serves at one URL over time. */
  readonly digest?: string;
  readonly login?: Login;
}

/** It is downloaded once for all who ask for the same. */
export function fetchArtifact(artifact: Artifact, downloads: Downloads, signal: AbortSignal): Promise<Buffer> {
  return downloads({ what: artifact.label, identity: artifact, fetch: (host) => fetchNow(artifact, host) }, signal);
}

async function fetchNow({ url, label, login }: Artifact, host: Host): Promise<Buffer> {
  try {
    return await download(url, host, login);
  } catch (cause) {
    if (!hasCode(cause, 'download-failed')) throw cause;
    const message = label === publicUrl(url) ? cause.message : `${label}: ${cause.message}`;
    throw new KplanError('source-unreachable', message, {
      hint: 'Run kplan where that address can be reached. For a Flux source, that is inside the management cluster.',
      cause,
    });
  }
}
