import { isObject, omit, type JsonObject } from '../../objects/json.js';
import { goJson, parseJson } from '../../objects/json-text.js';
import { LAST_APPLIED, withAnnotations, withMetadata, type KubeObject } from '../../objects/object.js';

/** The object with a copy of itself in kubectl's annotation. */
export function withLastApplied(object: KubeObject): KubeObject {
  const bare = withMetadata(object, { annotations: omit(object.metadata.annotations ?? {}, [LAST_APPLIED]) });
  return withAnnotations(bare, { [LAST_APPLIED]: `${goJson(bare)}\n` });
}

/** Null without the annotation; `damaged` where kubectl could not read it either. */
export function lastApplied(live: KubeObject | null): KubeObject | null | 'damaged' {
  const text = live?.metadata.annotations?.[LAST_APPLIED];
  if (!live || !text) return null;
  try {
    const recorded = parseJson(text);
    if (!isObject(recorded)) return 'damaged';
    const metadata: JsonObject = isObject(recorded.metadata) ? recorded.metadata : {};
    return {
      apiVersion: live.apiVersion,
      kind: live.kind,
      ...recorded,
      metadata: { name: live.metadata.name, ...metadata },
    };
  } catch {
    return 'damaged';
  }
}
