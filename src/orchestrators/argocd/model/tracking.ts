// The marks by which Argo CD knows an Application's objects. Pure.
import { CRD } from '../../../merge/definitions.js';
import { removeIn } from '../../../objects/json.js';
import { groupKindOf, groupOf, withAnnotations, withLabels, type KubeObject } from '../../../objects/object.js';
import { PREFIX } from './kinds.js';
import type { Settings, Tracking } from './settings.js';

const TRACKING_ID = `${PREFIX}tracking-id`;
const INSTALLATION_ID = `${PREFIX}installation-id`;
const LONGEST_LABEL = 63;

export function instanceOf({ metadata: { name, namespace } }: KubeObject, settings: Settings): string {
  return namespace === settings.namespace ? name : `${namespace}_${name}`;
}

/** `namespace` is the destination's. */
export function marked(object: KubeObject, instance: string, namespace: string, tracking: Tracking): KubeObject {
  const { method, labelKey, installationId } = tracking;
  const { apiVersion, kind, metadata } = object;
  if (groupKindOf(object) === CRD) return object;
  if (method === 'label') return withLabels(object, { [labelKey]: instance });
  const annotated = withAnnotations(object, {
    [TRACKING_ID]: `${instance}:${groupOf(apiVersion)}/${kind}:${metadata.namespace ?? namespace}/${metadata.name}`,
    ...(installationId && { [INSTALLATION_ID]: installationId }),
  });
  const label = instance.slice(0, LONGEST_LABEL).replace(/[^a-z\d]+$/i, '');
  return method === 'annotation+label' ? withLabels(annotated, { [labelKey]: label }) : annotated;
}

/** The instance whose mark it bears. An annotation that names another object is only a copy. */
export function ownerOf(live: KubeObject | null, { method, labelKey, installationId }: Tracking): string | undefined {
  if (!live) return undefined;
  const { labels, annotations = {}, name, namespace } = live.metadata;
  if (method === 'label') return labels?.[labelKey];
  if (installationId && annotations[INSTALLATION_ID] !== installationId) return undefined;
  const [, instance, type, itsNamespace, itsName] =
    /^([^:]*):([^:]*):([^/]*)\/(.*)$/.exec(annotations[TRACKING_ID] ?? '') ?? [];
  const isInPlace = itsName === name && (namespace === undefined || itsNamespace === namespace);
  return isInPlace && type === `${groupOf(live.apiVersion)}/${live.kind}` ? instance : undefined;
}

/** So that a move from labels to annotations does not by itself put an object out of sync. */
export function withMarksAsIn(live: KubeObject, target: KubeObject, { method, labelKey }: Tracking): KubeObject {
  const id = live.metadata.annotations?.[TRACKING_ID] ?? target.metadata.annotations?.[TRACKING_ID];
  if (method === 'label' || !id || !live.metadata.labels?.[labelKey]) return live;
  const annotated = withAnnotations(live, { [TRACKING_ID]: id });
  return target.metadata.labels?.[labelKey] ? annotated : removeIn(annotated, ['metadata', 'labels', labelKey]);
}
