// All that can be asked through the window. Pure.
import type { ObjectRead, RawRead } from '../../../cluster/cluster.js';

/** In the place of a resource, these make the server stream or forward. */
const VERBS_IN_PATH = ['watch', 'proxy'];
/** In the place of a resource, these are a namespace's own subresources. */
const OF_NAMESPACE = ['status', 'finalize'];
const PARAMETERS = ['labelSelector', 'fieldSelector', 'limit', 'continue'];
/** How long the client will wait, which is its own affair. */
const IGNORED_PARAMETER = 'timeout';

/** What a GET of this path and query asks. Undefined for anything but a plain read. */
export function questionIn(pathAndQuery: string): RawRead | undefined {
  const [path = '', ...search] = pathAndQuery.split('?');
  const parameters = [...new URLSearchParams(search.join('?'))].filter(([name]) => name !== IGNORED_PARAMETER);
  const segments = segmentsOf(path);
  if (!segments || parameters.some(([name]) => !PARAMETERS.includes(name))) return undefined;

  const [root, ...rest] = segments;
  if (root === 'version' && rest.length === 0) return { about: 'version' };
  if (root !== 'api' && root !== 'apis') return undefined;
  if (rest.length === 0) return { about: 'groups', root };
  const depth = root === 'api' ? 1 : 2;
  if (rest.length < depth) return undefined;
  const apiVersion = rest.slice(0, depth).join('/');
  if (rest.length === depth) return { about: 'kinds', apiVersion };
  const objects = objectsAt(rest.slice(depth));
  return objects && { about: 'objects', apiVersion, ...objects, query: Object.fromEntries(parameters) };
}

/** The API server decodes a path before it splits it, so a segment may hide neither a slash nor a step back. */
function segmentsOf(path: string): string[] | undefined {
  try {
    const segments = path.split('/').slice(1).map(decodeURIComponent);
    return segments.some((segment) => /^\.{0,2}$|[/%]/.test(segment)) ? undefined : segments;
  } catch {
    return undefined;
  }
}

function objectsAt(segments: readonly string[]): Pick<ObjectRead, 'namespace' | 'resource' | 'name'> | undefined {
  const isInNamespace = segments[0] === 'namespaces' && segments.length > 2;
  const [resource = '', name, ...subresource] = isInNamespace ? segments.slice(2) : segments;
  const reserved = isInNamespace ? OF_NAMESPACE : VERBS_IN_PATH;
  if (subresource.length > 0 || reserved.includes(resource)) return undefined;
  return { namespace: isInNamespace ? segments[1] : undefined, resource, name };
}
