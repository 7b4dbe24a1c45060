// The Applications that one generator of a set asks for.
import { buildFailure } from '../../../gitops/failure.js';
import { applyMergePatch, overlay } from '../../../merge/merge-patch.js';
import { isEmpty, listAt, objectAt, type Json, type JsonObject } from '../../../objects/json.js';
import { objectsIn } from '../../../objects/manifests.js';
import type { KubeObject } from '../../../objects/object.js';
import { parseYaml } from '../../../objects/yaml-read.js';
import { RESOURCES_FINALIZER } from '../model/kinds.js';
import { projectNameOf, setSpecOf } from '../model/specs.js';
import { withoutZeros } from '../model/zeros.js';
import { parametersOf, typeOf, type Surroundings } from './generators.js';
import type { Parameters, Templater } from './templating.js';

export async function generatedBy(generator: Json, set: KubeObject, around: Surroundings): Promise<KubeObject[]> {
  const own = objectAt(withoutZeros(objectAt(generator, typeOf(generator), 'template')));
  const template = overlay(setSpecOf(set).template, own);
  const all = await parametersOf(generator, around);
  return Promise.all(all.map((parameters) => applicationFrom(template, parameters, set, around.templater)));
}

async function applicationFrom(
  template: JsonObject,
  parameters: Parameters,
  set: KubeObject,
  templater: Templater,
): Promise<KubeObject> {
  const { templatePatch = '', syncPolicy } = setSpecOf(set);
  const [rendered, patchText] = await Promise.all([
    templater.value(template, parameters),
    templater.text(templatePatch, parameters),
  ]);
  const patch = objectAt(parseYaml(patchText, 'its templatePatch'));
  const patched = applyMergePatch(rendered, patch);
  const given = listAt(rendered, 'metadata', 'finalizers');
  const usual = isEmpty(given) && !syncPolicy.preserveResourcesOnDeletion ? [RESOURCES_FINALIZER] : given;
  const { name, labels, annotations } = objectAt(patched, 'metadata');
  const metadata = {
    name,
    namespace: set.metadata.namespace,
    labels,
    annotations,
    finalizers: [...new Set([...listAt(patch, 'metadata', 'finalizers'), ...usual])],
  };
  const spec = { ...objectAt(patched, 'spec'), project: projectNameOf(rendered) };
  const [application] = objectsIn(
    withoutZeros({ apiVersion: set.apiVersion, kind: 'Application', metadata, spec }),
    'its template',
  );
  if (!application) throw buildFailure('its template gives no Application');
  return application;
}
