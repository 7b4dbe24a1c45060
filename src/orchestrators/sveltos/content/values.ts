import { overlay } from '../../../merge/merge-patch.js';
import { KplanError } from '../../../objects/errors.js';
import { goYaml } from '../../../objects/go-yaml.js';
import { entriesOf, isList, isObject, type Json, type JsonObject } from '../../../objects/json.js';
import { parseYaml } from '../../../objects/yaml-read.js';
import { leafKeysOf, noteLeaves } from '../../../secrets/ledger.js';
import { isTemplate } from '../../../sources/go-template/render.js';
import type { HelmChart } from '../model/profile-schema.js';
import type { TemplateScope } from '../model/scope.js';
import { inAnyNamespace, readDataItems } from './references.js';

/** "namespace/name" */
export function releaseKeyOf(chart: Pick<HelmChart, 'releaseNamespace' | 'releaseName'>): string {
  return `${chart.releaseNamespace}/${chart.releaseName}`;
}

/** A `helmCharts` item with each of its fields rendered. */
export async function instantiateChart(chart: HelmChart, scope: TemplateScope): Promise<HelmChart> {
  const fields = entriesOf(chart as JsonObject).map(async ([field, value]) => [
    field,
    await instantiateField(value, `${field} of release ${chart.releaseName}`, scope),
  ]);
  return Object.fromEntries(await Promise.all(fields)) as HelmChart;
}

/** Sveltos writes a field as YAML, renders that, and reads it back. So a text of several lines is two columns in. */
async function instantiateField(value: Json, source: string, scope: TemplateScope): Promise<Json> {
  const written = goYaml(value);
  if (!isTemplate(written)) return value;
  const isBlock = written.startsWith('|');
  const rendered = await scope.instantiate(written, source).catch((error: unknown) => {
    throw isBlock ? aLineEarlier(error, source) : error;
  });
  const read = parseYaml(rendered, `${source}, once rendered`);
  if (typeof value === 'string' && !isObject(read) && !isList(read)) return String(read ?? '');
  if (typeof read === typeof value) return read;
  throw new KplanError('template-failed', `${source}: Sveltos cannot read back what the template gives`, {
    hint: 'Sveltos renders the field as YAML. Write a text that renders to several lines after a |, with nindent 2 or more.',
  });
}

/** The first line of a block is its header, which the user did not write. */
function aLineEarlier(error: unknown, source: string): unknown {
  if (!(error instanceof KplanError) || !error.message.startsWith(`${source}:`)) return error;
  const rest = error.message.slice(source.length).replace(/^:(\d+)/, (_, line: string) => `:${Number(line) - 1}`);
  return new KplanError(error.code, source + rest, { hint: error.hint });
}

/** The values for an instantiated chart: `values`, rendered once more, then plain `valuesFrom`, then templated ones. */
export async function mergedValues(chart: HelmChart, scope: TemplateScope): Promise<JsonObject> {
  const source = `values of release ${chart.releaseName}`;
  const [text, { plain, templated }] = await Promise.all([
    scope.instantiate(chart.values, source),
    readDataItems(chart.valuesFrom.map(inAnyNamespace), scope),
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
