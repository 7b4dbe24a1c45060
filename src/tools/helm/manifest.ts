// The objects of a release, and what Helm adds to them.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { documentTexts, parseDocument } from '../../objects/documents.js';
import { once } from '../../objects/grouping.js';
import { entriesOf, stringAt } from '../../objects/json.js';
import { manifestsIn, type Manifest } from '../../objects/manifests.js';
import { withAnnotations, withLabels, type KubeObject, type StringMap } from '../../objects/object.js';

export const HOOK = 'helm.sh/hook';
const MANAGED_BY = 'app.kubernetes.io/managed-by';
export const RELEASE_NAME = 'meta.helm.sh/release-name';
const RELEASE_NAMESPACE = 'meta.helm.sh/release-namespace';

export interface ReleaseName {
  readonly name: string;
  readonly namespace: string;
}

export interface RenderedObjects {
  readonly manifests: readonly Manifest[];
  readonly hooks: readonly Manifest[];
}

export type ManifestReader = (text: string, source: string) => Manifest[];

export interface ManifestParser {
  readonly read: ManifestReader;
  /** The same, but between two documents it lets the window answer a helm that is waiting. */
  readonly readGradually: (text: string, source: string) => Promise<Manifest[]>;
}

/** Parses each distinct document once: most of a release's are the same from one render to the next. */
export function manifestParser(): ManifestParser {
  const parsed = new Map<string, Manifest[]>();
  function* byDocument(text: string, source: string): Generator<Manifest[]> {
    let template = source;
    for (const document of documentTexts(text, source)) {
      // In `crds/`, only the first document of a file is headed with its name.
      template = /^# Source: (.+)/.exec(document.text)?.[1] ?? template;
      const manifests = once(parsed, document.text, () =>
        parseDocument(document, source).flatMap((one) => manifestsIn(one, source)),
      );
      yield manifests.map((manifest) => ({ ...manifest, source: template }));
    }
  }
  return {
    read: (text, source) => [...byDocument(text, source)].flat(),
    async readGradually(text, source) {
      const documents: Manifest[][] = [];
      for (const manifests of byDocument(text, source)) documents.push(await nextTurn(manifests));
      return documents.flat();
    },
  };
}

export function manifestReader(): ManifestReader {
  return manifestParser().read;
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
