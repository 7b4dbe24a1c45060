// A source as Argo CD reads it: with the overrides that its folder holds, and with its type.
import path from 'node:path';
import { buildFailure } from '../../../gitops/failure.js';
import { kustomizationIn } from '../../../gitops/kustomization-files.js';
import { applyMergePatch } from '../../../merge/merge-patch.js';
import { isObject, listAt, objectAt, omit, own, stringAt, type Json, type JsonObject } from '../../../objects/json.js';
import type { KubeObject } from '../../../objects/object.js';
import { decodeText } from '../../../objects/text.js';
import { parseYaml } from '../../../objects/yaml-read.js';
import { pathWithin } from '../../../sources/archive.js';
import { idOf } from '../model/kinds.js';
import type { Scope } from '../model/scope.js';
import { applicationSpecOf, sourceSpecOf, type SourceSpec } from '../model/specs.js';
import { instanceOf } from '../model/tracking.js';
import { withoutZeros } from '../model/zeros.js';
import { heldRevisionOf, sourceOf, sourcesIn, type Opened, type Source } from './source.js';

/** One of an Application's sources, not yet opened. */
export interface Entry {
  readonly written: JsonObject;
  readonly spec: SourceSpec;
  readonly source: Source;
  /** The live status says that a plugin renders it, which the spec need not. */
  readonly hasPlugin: boolean;
}

export interface Layout extends Entry, Opened {
  readonly type: 'helm' | 'kustomize' | 'directory' | 'plugin';
  readonly folder: string;
  /** The paths that overrides are looked for at. */
  readonly overrides: readonly string[];
  /** Puts in `$ARGOCD_APP_NAME` and the like. */
  expand(text: string): string;
}

const TYPES = ['helm', 'kustomize', 'directory', 'plugin'] as const;
const FIXED_FIELDS = ['repoURL', 'path', 'targetRevision', 'chart'];

export function entriesOfApplication(application: KubeObject, scope: Scope, locate = sourceOf): Entry[] {
  const live = scope.live.get(idOf(application));
  const liveTypes = [stringAt(live, 'status', 'sourceType'), ...listAt(live, 'status', 'sourceTypes')].filter(Boolean);
  return sourcesIn(application.spec).map((written, index) => {
    const spec = sourceSpecOf(written);
    const before = sourcesIn(live?.spec)[index];
    const isAsBefore = stringAt(before, 'path') === stringAt(written, 'path') && !own(before, 'plugin');
    return {
      written: objectAt(written),
      spec,
      source: locate(spec, heldRevisionOf(spec, live), scope),
      hasPlugin: isAsBefore && liveTypes[index] === 'Plugin',
    };
  });
}

/** One with neither a path nor a chart only lends its files to the others. */
export function rendersAnything({ spec }: Entry, all: readonly Entry[]): boolean {
  return (
    all.length === 1 || spec.path !== '' || spec.chart !== '' || (spec.ref === '' && spec.repoURL.startsWith('oci://'))
  );
}

export function layoutOf(entry: Entry, opened: Opened, application: KubeObject, scope: Scope): Layout {
  const { tree } = opened;
  const folder = entry.spec.chart ? '.' : pathWithin(entry.spec.path);
  if (folder === undefined) throw buildFailure(`its path ${JSON.stringify(entry.spec.path)} leads out of the source`);
  const instance = instanceOf(application, scope.settings);
  const overrides = ['', `-${instance}`].map((suffix) => path.posix.join(folder, `.argocd-source${suffix}.yaml`));
  const written = overrides
    .filter((name) => tree.names.has(name))
    .map((name) => objectAt(parseYaml(decodeText(tree.read(name)), name)))
    .reduce((base, patch) => applyMergePatch(base, omit(patch, FIXED_FIELDS)), entry.written);
  const spec = sourceSpecOf(written);
  const { project, destination } = applicationSpecOf(application);
  const variables = new Map([
    ['NAME', instance],
    ['NAMESPACE', destination.namespace],
    ['PROJECT_NAME', project],
    ['REVISION', opened.revision],
    ['REVISION_SHORT', opened.revision.slice(0, 7)],
    ['REVISION_SHORT_8', opened.revision.slice(0, 8)],
    ['SOURCE_REPO_URL', spec.repoURL],
    ['SOURCE_PATH', spec.path],
    ['SOURCE_TARGET_REVISION', spec.targetRevision],
  ]);
  const type = statedType(written) ?? (entry.hasPlugin ? 'plugin' : foundType(opened, folder));
  return { ...entry, ...opened, written, spec, type, folder, overrides, expand: (text) => expanded(text, variables) };
}

/** An empty block says nothing, except of a plugin. */
function statedType(written: Json): Layout['type'] | undefined {
  const stated = TYPES.filter((type) => isObject(own(type === 'plugin' ? written : withoutZeros(written), type)));
  if (stated.length > 1) {
    throw buildFailure(`its source is of several types: ${stated.join(', ')}`, 'Keep one of them.');
  }
  return stated[0];
}

function foundType({ tree }: Opened, folder: string): Layout['type'] {
  if (kustomizationIn(tree, folder)) return 'kustomize';
  return tree.names.has(path.posix.join(folder, 'Chart.yaml')) ? 'helm' : 'directory';
}

/** As Go's os.Expand: any other variable is empty. */
function expanded(text: string, variables: ReadonlyMap<string, string>): string {
  return text.replace(/\$(?:\{([^}]*)\}|([*#$@!?\d-]|\w+))/g, (_, braced?: string, bare?: string) => {
    const name = braced ?? bare ?? '';
    if (name === '$') return name;
    return variables.get(/^ARGOCD_APP_(.*)/.exec(name)?.[1] ?? '') ?? '';
  });
}
