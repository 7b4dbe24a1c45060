import type { Host } from '../../host/host.js';
import { throughDoubles } from '../../merge/merge-patch.js';
import { splitDocuments } from '../../objects/documents.js';
import { KplanError } from '../../objects/errors.js';
import { equal, isEmpty, isObject, own, stringAt } from '../../objects/json.js';
import { objectsIn, type Manifest } from '../../objects/manifests.js';
import { describeRef, refOf, type KubeObject } from '../../objects/object.js';
import { parseYaml } from '../../objects/yaml-read.js';
import { readInputs } from '../../sources/files.js';
import { CONFIG_API_VERSION, joinConfigs, readConfig, type KappConfig } from './config.js';
import { DEFAULT_CONFIG } from './defaults/config.js';
import { invalidConfig } from './field-path.js';
import { annotationOf, kappKey, PREFIX } from './marks.js';

export interface KappInput {
  readonly manifests: readonly Manifest[];
  /** kapp's defaults, then the user's. */
  readonly config: KappConfig;
}

export async function readInput(files: readonly string[], host: Host): Promise<KappInput> {
  const documents = (await readInputs(files, { recursive: true }, host))
    .flatMap(({ text, source }) => splitDocuments(text, source).map((document) => ({ ...document, source })))
    .filter(({ value }) => !(isObject(value) && isEmpty(value)));
  const manifests = new Map<string, Manifest>();
  let config = DEFAULT_CONFIG;
  for (const { value, where, source } of documents) {
    if (own(value, 'apiVersion') === CONFIG_API_VERSION) {
      config = joinConfigs(config, readConfig(value, where));
      continue;
    }
    // kapp reads every number as a double, so it really sends a rounded one.
    for (const object of objectsIn(throughDoubles(value), where)) {
      check(object, where, manifests.get(kappKey(object)));
      manifests.set(kappKey(object), { object, source });
      if (own(object.metadata.labels, `${PREFIX}config`) !== undefined) {
        config = joinConfigs(config, configIn(object, where));
      }
    }
  }
  return { manifests: [...manifests.values()], config };
}

function check(object: KubeObject, where: string, namesake: Manifest | undefined): void {
  const refuse = (fault: string, hint: string): never => {
    throw new KplanError('invalid-manifest', `${where}: ${fault}`, { hint });
  };
  if (object.metadata.name === '') refuse('metadata.name not set', 'kapp does not take generateName.');
  if (annotationOf(object, 'nonce')) refuse(`${PREFIX}nonce must be empty`, 'kapp fills it in.');
  if (namesake && !equal(namesake.object, object)) {
    refuse(
      `${describeRef(refOf(object))} is also in ${namesake.source}, with other content`,
      'Remove one, or rename it.',
    );
  }
}

/** A Config inside a ConfigMap, which is deployed as well. */
function configIn(object: KubeObject, where: string): KappConfig {
  const text = object.kind === 'ConfigMap' ? stringAt(object, 'data', 'config.yml') : undefined;
  if (text === undefined) throw invalidConfig(where, `${PREFIX}config must label a ConfigMap with the key config.yml`);
  return readConfig(parseYaml(text, `${where}, config.yml`), `${where}, config.yml`);
}
