// source-controller may give a chart other default values, and another version.
import { buildFailure } from '../../../gitops/failure.js';
import { documentsOf } from '../../../gitops/kustomization-files.js';
import { isObject, type JsonObject } from '../../../objects/json.js';
import { toYaml } from '../../../objects/yaml-write.js';
import { pathWithin, type Files } from '../../../sources/archive.js';
import type { ChartTemplate } from '../model/specs.js';
import { mergedYaml } from '../sources/generator.js';

export function metadataIn(content: Buffer | undefined, source: string): JsonObject {
  const [metadata] = content ? documentsOf(content) : [];
  if (isObject(metadata)) return metadata;
  throw buildFailure(`${source} holds no chart: there is no readable Chart.yaml`, 'Check the path.');
}

export function withVersion(files: Files, version: string): Files {
  const metadata = metadataIn(files.get('Chart.yaml'), 'the chart');
  return metadata.version === version
    ? files
    : new Map([...files, ['Chart.yaml', Buffer.from(toYaml({ ...metadata, version }))]]);
}

/** `valuesFiles` take the place of the chart's own values. `read` finds one by the path that the spec gives. */
export function withValuesFiles(
  files: Files,
  template: ChartTemplate,
  read: (name: string) => Buffer | undefined,
): Files {
  if (template.valuesFiles.length === 0) return files;
  const contents = template.valuesFiles.flatMap((written) => {
    const content = read(pathWithin(written) ?? '');
    if (content || template.ignoreMissingValuesFiles) return content ?? [];
    throw buildFailure(`the values file ${written} is not in the chart's source`);
  });
  return new Map([...files, ['values.yaml', contents.reduce(mergedYaml, Buffer.alloc(0))]]);
}
