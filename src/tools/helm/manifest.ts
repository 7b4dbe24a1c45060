// The objects of a release, and what Helm adds to them.
import { documentTexts, parseDocument } from '../../objects/documents.js';
import { entriesOf, stringAt } from '../../objects/json.js';
import { objectsIn, type Manifest } from '../../objects/manifests.js';
import { withAnnotations, withLabels, type KubeObject, type StringMap } from '../../objects/object.js';

export const HOOK = 'helm.sh/hook';
const MANAGED_BY = 'app.kubernetes.io/managed-by';
const RELEASE_NAME = 'meta.helm.sh/release-name';
const RELEASE_NAMESPACE = 'meta.helm.sh/release-namespace';

export interface ReleaseName {
  readonly name: string;
  readonly namespace: string;
}

export type ManifestReader = (text: string, source: string) => Manifest[];

/** A reader that parses each distinct document once: most of a release's are the same from one render to the next. */
export function manifestReader(): ManifestReader {
  const parsed = new Map<string, KubeObject[]>();
  return (text, source) => {
    let template = source;
    return documentTexts(text, source).flatMap((document) => {
      // In `crds/`, only the first document of a file is headed with its name.
      template = /^# Source: (.+)/.exec(document.text)?.[1] ?? template;
      const objects =
        parsed.get(document.text) ??
        parseDocument(document, source).flatMap(({ value, where }) => objectsIn(value, where));
      parsed.set(document.text, objects);
      return objects.map((object) => ({ object, source: template }));
    });
  };
}

/** Some versions leave the chart's name off such a path; and a chart may itself be named "crds". */
export function isInCrds(source: string): boolean {
  return /^[^/]+(\/charts\/[^/]+)*\/crds\/|^crds\/(?!templates\/|charts\/)/.test(source);
}

export function isHook({ object }: Manifest): boolean {
  return object.metadata.annotations?.[HOOK] !== undefined;
}

function blanksForNulls(map: StringMap | undefined): StringMap {
  return Object.fromEntries(entriesOf(map).map(([key, value]) => [key, String(value ?? '')]));
}

export function withOwnership(object: KubeObject, release: ReleaseName): KubeObject {
  const labelled = withLabels(object, { ...blanksForNulls(object.metadata.labels), [MANAGED_BY]: 'Helm' });
  const annotations = { [RELEASE_NAME]: release.name, [RELEASE_NAMESPACE]: release.namespace };
  return withAnnotations(labelled, { ...blanksForNulls(object.metadata.annotations), ...annotations });
}

/** "namespace/name" of the release that a live object says it belongs to. */
export function ownerOf({ metadata: { annotations } }: KubeObject): string | undefined {
  const name = stringAt(annotations, RELEASE_NAME);
  return name === undefined ? undefined : `${stringAt(annotations, RELEASE_NAMESPACE) ?? ''}/${name}`;
}

export function idOf({ namespace, name }: ReleaseName): string {
  return `${namespace}/${name}`;
}

export function belongsTo(live: KubeObject, release: ReleaseName): boolean {
  return ownerOf(live) === idOf(release) && live.metadata.labels?.[MANAGED_BY] === 'Helm';
}
