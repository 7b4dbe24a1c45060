import { overlay } from '../../../merge/merge-patch.js';
import { KplanError } from '../../../objects/errors.js';
import { entriesOf, isList, isObject, type Json, type JsonObject } from '../../../objects/json.js';
import { parseYaml } from '../../../objects/yaml-read.js';
import { leafKeysOf, noteLeaves } from '../../../secrets/ledger.js';
import type { HelmChart } from '../model/profile-schema.js';
import type { TemplateScope } from '../model/scope.js';
import { readDataItems } from './references.js';

/** "namespace/name" */
export function releaseKeyOf(chart: Pick<HelmChart, 'releaseNamespace' | 'releaseName'>): string {
  return `${chart.releaseNamespace}/${chart.releaseName}`;
}

/** A `helmCharts` item with every text in it rendered. */
export async function instantiateChart(chart: HelmChart, scope: TemplateScope): Promise<HelmChart> {
  const render = async (value: Json, field: string): Promise<Json> => {
    if (typeof value === 'string') return scope.instantiate(value, `${field} of release ${chart.releaseName}`);
    if (isList(value)) return Promise.all(value.map((item) => render(item, field)));
    if (!isObject(value)) return value;
    const entries = entriesOf(value).map(async ([key, item]) => [key, await render(item, field || key)]);
    return Object.fromEntries(await Promise.all(entries)) as JsonObject;
  };
  return (await render(chart as JsonObject, '')) as HelmChart;
}

/** The values for an instantiated chart: `values`, rendered once more, then plain `valuesFrom`, then templated ones. */
export async function mergedValues(chart: HelmChart, scope: TemplateScope): Promise<JsonObject> {
  const source = `values of release ${chart.releaseName}`;
  const [text, { plain, templated }] = await Promise.all([
    scope.instantiate(chart.values, source),
    readDataItems(chart.valuesFrom, scope),
  ]);
  const layers = [{ text, source, secret: false }, ...plain, ...templated].map((entry) => ({
    values: valuesIn(entry.text, entry.source),
    secret: entry.secret,
  }));
  const secret = layers.filter((layer) => layer.secret).map(({ values }) => values);
  if (secret.length > 0) {
    const known = scope.secrets.values.get(releaseKeyOf(chart)) ?? [];
    scope.secrets.values.set(releaseKeyOf(chart), [...known, ...secret.flatMap((values) => leafKeysOf(values))]);
    noteLeaves(scope.secrets, secret);
  }
  return layers.map(({ values }) => values).reduce(overlay, {});
}

function valuesIn(text: string, source: string): JsonObject {
  const values = parseYaml(text, source) ?? {};
  if (isObject(values)) return values;
  throw new KplanError('invalid-values', `${source}: Helm values must be a map`, {
    hint: 'Write them as in values.yaml.',
  });
}
