// A source that is a chart, and the files that its values come from.
import path from 'node:path';
import { buildFailure } from '../../../gitops/failure.js';
import { checkHost } from '../../../gitops/hosts.js';
import { download, publicUrl } from '../../../host/net/download.js';
import { KplanError } from '../../../objects/errors.js';
import { stringifyJson } from '../../../objects/json-text.js';
import { getIn, stringAt, type Json } from '../../../objects/json.js';
import type { KubeObject } from '../../../objects/object.js';
import { pathWithin } from '../../../sources/archive.js';
import { matchesPath } from '../model/glob.js';
import type { Scope } from '../model/scope.js';
import { applicationSpecOf } from '../model/specs.js';
import type { Entry, Layout } from './layout.js';
import type { Source } from './source.js';
import { chartAt, type Capabilities, type Parameter, type TemplateRequest, type ValuesFile } from './template.js';

/** A path or a glob in a source; or, with no source, a URL. */
interface Reference {
  readonly source: Source | undefined;
  readonly name: string;
}

function referenceOf(written: string, layout: Layout, siblings: readonly Entry[]): Reference {
  const [first = '', ...rest] = written.split('/');
  const lender = siblings.find(({ spec }) => spec.ref !== '' && first === `$${spec.ref}`);
  if (!lender && /^\$(?!\{?ARGOCD_APP_)/.test(first) && siblings.length > 1) {
    throw buildFailure(
      `${written} names a source that it does not have`,
      `Give a source the field ref: ${first.slice(1)}`,
    );
  }
  const text = layout.expand(lender ? `/${rest.join('/')}` : written);
  if (/^[a-z][a-z\d+-]*:\/\//i.test(text)) return { source: undefined, name: text };
  const name = text.startsWith('/') ? pathWithin(text.replace(/^\/+/, '')) : pathWithin(text, layout.folder);
  if (name === undefined) throw buildFailure(`the file ${written} is outside the repository`);
  return { source: (lender ?? layout).source, name };
}

export function referencesOf(layout: Layout, siblings: readonly Entry[]): Reference[] {
  const { valueFiles, fileParameters } = layout.spec.helm;
  return [...valueFiles, ...fileParameters.map((one) => one.path)].map((one) => referenceOf(one, layout, siblings));
}

function isGlob(name: string): boolean {
  return /[*?[]/.test(name);
}

export function isReferenced({ name }: Reference, file: string): boolean {
  return isGlob(name) ? matchesPath(name, file) : name === file;
}

/** Of a source as it is written. */
export function inlineValuesOf(source: Json): ValuesFile[] {
  const object = getIn(source, ['helm', 'valuesObject']);
  const text = object ? stringifyJson(object) : stringAt(source, 'helm', 'values');
  return text ? [{ name: 'the inline values', content: Buffer.from(text) }] : [];
}

export interface RenderSetting {
  readonly application: KubeObject;
  readonly siblings: readonly Entry[];
  readonly capabilities: Capabilities;
}

export async function templateRequestOf(
  layout: Layout,
  setting: RenderSetting,
  scope: Scope,
): Promise<TemplateRequest> {
  const { application, siblings, capabilities } = setting;
  const { helm } = layout.spec;
  if (!layout.tree.names.has(path.posix.join(layout.folder, 'Chart.yaml'))) {
    throw buildFailure(`${layout.folder} holds no Chart.yaml`, 'Check the path.');
  }
  const referenced = (written: string): Reference => referenceOf(written, layout, siblings);
  const ofFile = async ({ name, path: written }: { name: string; path: string }): Promise<Parameter> => {
    const [file] = await contentsOf([referenced(written)], false, scope);
    return { flag: 'set-file', name, value: String(file?.content) };
  };
  const [chart, valueFiles, fileParameters] = await Promise.all([
    chartAt(layout.folder, layout, scope),
    contentsOf(helm.valueFiles.map(referenced), helm.ignoreMissingValueFiles, scope),
    Promise.all(helm.fileParameters.map(ofFile)),
  ]);
  const parameters = helm.parameters.map(({ name, value, forceString }): Parameter => ({
    flag: forceString ? 'set-string' : 'set',
    name,
    value: layout.expand(value),
  }));
  const switches = {
    'include-crds': !helm.skipCrds,
    'skip-tests': helm.skipTests,
    'skip-schema-validation': helm.skipSchemaValidation,
  };
  return {
    chart,
    release: helm.releaseName || application.metadata.name,
    namespace: helm.namespace || applicationSpecOf(application).destination.namespace,
    ...withOwnCapabilities(capabilities, helm),
    valueFiles: [...valueFiles, ...inlineValuesOf(layout.written)],
    parameters: [...parameters, ...fileParameters],
    switches,
  };
}

export function withOwnCapabilities(ofCluster: Capabilities, own: Capabilities): Capabilities {
  return {
    kubeVersion: own.kubeVersion || ofCluster.kubeVersion,
    apiVersions: own.apiVersions.length > 0 ? own.apiVersions : ofCluster.apiVersions,
  };
}

/** Each file once. One that is named outright keeps that place, though a glob finds it earlier. */
async function contentsOf(
  references: readonly Reference[],
  mayBeMissing: boolean,
  scope: Scope,
): Promise<ValuesFile[]> {
  const keyOf = ({ source, name }: Reference): string => stringifyJson([source?.key, name]);
  const outright = new Set(references.map(keyOf));
  const found = references.map(async (reference): Promise<(readonly [string, ValuesFile])[]> => {
    const { source, name: wanted } = reference;
    if (!source) return [[keyOf(reference), { name: publicUrl(wanted), content: await downloaded(wanted, scope) }]];
    const { tree } = await source.open();
    const candidates = isGlob(wanted) ? [...tree.names].sort() : [wanted];
    const names = candidates.filter((name) => tree.names.has(name) && isReferenced(reference, name));
    if (names.length === 0 && !mayBeMissing) {
      throw buildFailure(`its source has no file ${wanted}`, 'Add it, or set ignoreMissingValueFiles.');
    }
    return names
      .filter((name) => name === wanted || !outright.has(keyOf({ source, name })))
      .map((name) => [keyOf({ source, name }), { name, content: tree.read(name) }]);
  });
  return [...new Map((await Promise.all(found)).flat()).values()];
}

function downloaded(url: string, { policy, shared, host }: Scope): Promise<Buffer> {
  if (!/^https?:/i.test(url)) {
    throw new KplanError('unsupported-source', `${publicUrl(url)} needs a Helm plugin, which kplan does not run`);
  }
  checkHost(url, policy);
  return shared(['values', url], () => download(url, host));
}
