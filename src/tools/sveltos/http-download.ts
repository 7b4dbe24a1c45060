import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { readAll } from '../../host/files.js';
import { KplanError, messageOf } from '../../objects/errors.js';

export interface HttpSource {
  readonly url: string;
  /** The header's value. Sent only to the URL's own origin. */
  readonly authorization?: string;
  /** PEM */
  readonly authority?: string;
  readonly insecure?: boolean;
}

const MAX_REDIRECTS = 5;

/** A URL without the parts that may hold a password or a signature. */
export function publicUrl(url: string): string {
  return url.replace(/(?<=:\/\/)[^/]*@/, '').replace(/[?#].*/, '');
}

/** `fetch` cannot be given a certificate authority, which Sveltos's sources may need. */
export async function httpDownload(source: HttpSource, what: string, signal: AbortSignal): Promise<Buffer> {
  try {
    const first = new URL(source.url);
    for (let [url, redirects] = [first, 0]; redirects <= MAX_REDIRECTS; redirects++) {
      const { authorization, authority: ca, insecure } = source;
      const headers = authorization && url.origin === first.origin ? { authorization } : {};
      const options = { headers, ca, rejectUnauthorized: !insecure, signal, agent: false };
      const request = (url.protocol === 'http:' ? http : https).get(url, options);
      const [response] = (await once(request, 'response')) as [IncomingMessage];
      // From here on, a failure reaches us through the response.
      request.on('error', () => {});
      if (response.statusCode === 200) return await readAll(response, what);
      response.destroy();
      if (!response.headers.location) throw new Error(`HTTP ${response.statusCode}`);
      url = new URL(response.headers.location, url);
    }
    throw new Error('too many redirects');
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof KplanError) throw error;
    throw new KplanError(
      'source-unreachable',
      `${what}: cannot download ${publicUrl(source.url)}: ${messageOf(error)}`,
      {
        hint: 'Run kplan where that address can be reached. For a Flux source, that is inside the management cluster.',
        cause: error,
      },
    );
  }
}
