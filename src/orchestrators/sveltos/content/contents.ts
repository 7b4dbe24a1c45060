import { hasCode, KplanError } from '../../../objects/errors.js';
import { isGzip } from '../../../objects/gzip.js';
import { parseManifests, type Manifest } from '../../../objects/manifests.js';
import { describeRef, refOf, withNamespace } from '../../../objects/object.js';
import { bytesAt } from '../../../objects/secret.js';
import { compareText, decodeText } from '../../../objects/text.js';
import { toYaml } from '../../../objects/yaml-write.js';
import { noteLeaves } from '../../../secrets/ledger.js';
import { folderIn, isUnder, readArchive } from '../../../sources/archive.js';
import type { InputText } from '../../../sources/files.js';
import { buildFiles } from '../../../sources/kustomize-archive.js';
import type { KustomizationRef, SourceRef } from '../model/profile-schema.js';
import type { TemplateScope } from '../model/scope.js';
import { dataItemsIn, hasMark, readDataItems } from './references.js';
import { objectOf, openSource, type OpenedSource } from './sources.js';

/** The objects of one policyRef or kustomizationRef. */
export interface ReferencedObjects {
  readonly ref: SourceRef;
  readonly source: OpenedSource;
  readonly manifests: readonly Manifest[];
}

const ARCHIVE_KEY = 'kustomize.tar.gz';

/** Null for an optional reference to nothing. */
export async function readPolicies(ref: SourceRef, scope: TemplateScope): Promise<ReferencedObjects | null> {
  const source = await openSource(ref, scope).catch((error: unknown) => {
    if (ref.optional && ref.remoteURL && hasCode(error, 'source-unreachable')) return null;
    throw error;
  });
  if (!source) return null;
  const texts = await policyTexts(ref, source, scope);
  return { ref, source, manifests: texts.flatMap((one) => parseManifests(one.text, one.source)) };
}

async function policyTexts(ref: SourceRef, source: OpenedSource, scope: TemplateScope): Promise<InputText[]> {
  const object = objectOf(source);
  const isTemplate = object ? hasMark(object, 'template') : ref.remoteURL?.template === true;
  if (object && !isTemplate && hasMark(object, 'lua')) {
    throw new KplanError('lua-unsupported', `${source.label} holds a Lua script, which kplan does not evaluate`, {
      hint: "Its objects are missing from this plan. Sveltos's own dry run shows them.",
    });
  }
  if (source.origin === 'data') return dataItemsIn(source.object, scope);
  const texts = await textsIn(source.bytes, await scope.instantiate(ref.path, `path of ${source.label}`), source.label);
  if (!isTemplate) return texts;
  return Promise.all(texts.map(async (one) => ({ ...one, text: await scope.instantiate(one.text, one.source) })));
}

async function textsIn(bytes: Buffer, path: string, label: string): Promise<InputText[]> {
  if (!isGzip(bytes)) return [{ text: decodeText(bytes), source: label }];
  const files = await readArchive(bytes, label);
  const folder = folderIn(files, path, label);
  return [...files]
    .filter(([name]) => isUnder(name, folder) && /\.(ya?ml|json)$/.test(name))
    .sort(([a], [b]) => compareText(a, b))
    .map(([name, content]) => ({ text: decodeText(content), source: `${label}, ${name}` }));
}

/** Null for an optional reference to nothing. */
export async function readKustomization(
  ref: KustomizationRef,
  scope: TemplateScope,
): Promise<ReferencedObjects | null> {
  const source = await openSource(ref, scope);
  if (!source) return null;
  const { label } = source;
  const archive = source.origin === 'data' ? bytesAt(source.object, ARCHIVE_KEY) : source.bytes;
  if (!archive) {
    throw new KplanError('invalid-reference', `${label} has no ${ARCHIVE_KEY}`, {
      hint: `Make it with \`kubectl create configmap NAME --from-file=${ARCHIVE_KEY}\`.`,
    });
  }
  const files = await readArchive(archive, label);
  const [path, components, values] = await Promise.all([
    scope.instantiate(ref.path, `path of ${label}`),
    Promise.all(ref.components.map((component) => scope.instantiate(component, `components of ${label}`))),
    valuesFor(ref, scope),
  ]);
  const build = { files, folder: folderIn(files, path, label), components, source: label };
  const built = (await buildFiles(build, scope.host)).map(async (manifest) => {
    if (Object.keys(values).length === 0) return [manifest];
    const source = `${label}, ${describeRef(refOf(manifest.object))}`;
    const text = toYaml(manifest.object, { quotingType: "'" });
    return parseManifests(await scope.render({ text, data: values, source }), source);
  });
  const manifests = (await Promise.all(built)).flat().map(({ object }) => ({
    object: ref.targetNamespace ? withNamespace(object, ref.targetNamespace) : object,
    source: label,
  }));
  return { ref, source, manifests };
}

/** Each key is one value. Plain sources beat templated ones here, the opposite of a chart's order. */
async function valuesFor(ref: KustomizationRef, scope: TemplateScope): Promise<Record<string, string>> {
  const inline = Object.entries(ref.values).map(async ([key, text]) => ({
    key,
    text: await scope.instantiate(text, `the kustomize value ${key}`),
    secret: false,
  }));
  const [written, { plain, templated }] = await Promise.all([
    Promise.all(inline),
    readDataItems(ref.valuesFrom, scope),
  ]);
  const entries = [...written, ...templated, ...plain];
  for (const { text, secret } of entries) if (secret) noteLeaves(scope.secrets, text.trim());
  return Object.fromEntries(entries.map(({ key, text }) => [key, text]));
}
