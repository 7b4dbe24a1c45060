import type { ResourceType } from '../cluster/cluster.js';
import { withTimeLimit } from '../host/time-limit.js';
import { listAt, objectAt, stringAt } from '../objects/json.js';
import type { KubeObject, StringMap } from '../objects/object.js';
import type { Api } from './api.js';
import { fingerprintOf, needsOnlyMetadata } from './fingerprint.js';
import { backoffMs, pause } from './pause.js';

/** An object has come, gone, or changed in a way that can alter a plan. */
export interface Event {
  readonly type: ResourceType;
  readonly namespace: string | undefined;
  readonly name: string;
  readonly labels: StringMap | undefined;
  readonly gone: boolean;
}

interface Watcher {
  readonly api: Api;
  readonly onEvent: (event: Event) => void;
  readonly onBreak: (error: unknown) => void;
  readonly signal: AbortSignal;
}

type Seen = Omit<Event, 'type' | 'gone'> & { readonly fingerprint: string | undefined };

/** The server ends a watch after this long; one that outlasts it has gone silent. */
const WATCH_SECONDS = 120;

/**
 * Watches a kind in every namespace until the signal aborts, keeping only a fingerprint of each object. After any
 * break it lists again, and tells what changed meanwhile. Resolves once the first list has succeeded or failed.
 */
export function watchKind(type: ResourceType, { api, onEvent, onBreak, signal }: Watcher): Promise<void> {
  const known = new Map<string, Seen>();
  let isFirstList = true;
  const accept = (kind: string): string | undefined =>
    needsOnlyMetadata(type) ? `application/json;as=${kind};g=meta.k8s.io;v=v1` : undefined;
  const keyOf = ({ metadata }: KubeObject): string => `${metadata.namespace}/${metadata.name}`;

  const note = (key: string, object: KubeObject | null): void => {
    const before = known.get(key);
    const { namespace, name = '', labels } = object?.metadata ?? {};
    const now = object ? { namespace, name, labels, fingerprint: fingerprintOf(type, object) } : undefined;
    if (now) known.set(key, now);
    else known.delete(key);
    const subject = now ?? before;
    if (!isFirstList && subject && before?.fingerprint !== now?.fingerprint) onEvent({ ...subject, type, gone: !now });
  };

  const list = async (): Promise<string> => {
    const absent = new Set(known.keys());
    for (let token = ''; ;) {
      const query = { limit: '500', continue: token };
      const page = await api.send({ method: 'GET', type, query, accept: accept('PartialObjectMetadataList') }, signal);
      for (const object of listAt(page, 'items') as readonly KubeObject[]) {
        absent.delete(keyOf(object));
        note(keyOf(object), object);
      }
      token = stringAt(page, 'metadata', 'continue') ?? '';
      if (token) continue;
      for (const key of absent) note(key, null);
      return page?.metadata.resourceVersion ?? '';
    }
  };

  const follow = async (from: string, timed: AbortSignal): Promise<string> => {
    const query = {
      watch: 'true',
      resourceVersion: from,
      allowWatchBookmarks: 'true',
      timeoutSeconds: String(WATCH_SECONDS),
    };
    let version = from;
    const lines = api.stream({ method: 'GET', type, query, accept: accept('PartialObjectMetadata') }, timed);
    for await (const line of lines) {
      const what = stringAt(line, 'type');
      const object = objectAt(line, 'object') as KubeObject;
      if (what === 'ERROR') throw new Error(stringAt(object, 'message'));
      if (what !== 'BOOKMARK') note(keyOf(object), what === 'DELETED' ? null : object);
      version = object.metadata.resourceVersion ?? version;
    }
    return version;
  };

  const run = async (started: () => void): Promise<void> => {
    const limit = { ms: (WATCH_SECONDS + 15) * 1000, error: new Error('the watch went silent') };
    let failures = 0;
    let version = '';
    while (!signal.aborted) {
      const began = performance.now();
      try {
        version ||= await list();
        isFirstList = false;
        started();
        version = await withTimeLimit({ signal }, limit, (timed) => follow(version, timed.signal));
        failures = 0;
      } catch (error) {
        if (!signal.aborted) onBreak(error);
        const hadRunWell = performance.now() - began > 60_000;
        failures = hadRunWell ? 1 : failures + 1;
        version = '';
        isFirstList = false;
        started();
      }
      await pause(backoffMs(failures, 500, 30_000), signal);
    }
    started();
  };
  return new Promise((resolve) => void run(resolve));
}
