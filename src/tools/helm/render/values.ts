// The values that a render starts from, where no dry run tells.
import path from 'node:path';
import { isOn, type GivenFlag } from '../../../flags/flags.js';
import type { Host } from '../../../host/host.js';
import { withTempFolder, writePrivate } from '../../../host/temporary.js';
import { overlay } from '../../../merge/merge-patch.js';
import { objectAt, stringAt, type JsonObject } from '../../../objects/json.js';
import { parseJson, stringifyJson } from '../../../objects/json-text.js';
import { fromBase64 } from '../../../objects/text.js';
import { parseYaml } from '../../../objects/yaml-read.js';
import { valueFlagsIn } from '../flags.js';
import type { ReleaseRecord } from '../record.js';
import { runOffline } from '../run.js';
import type { LoadedFlag } from '../values-input.js';
import { outputOf } from './output.js';

/** For `helm template`, ahead of the user's own: what an upgrade takes over from the baseline. */
export function inheritedValuesFlag(flags: readonly GivenFlag[], baseline: ReleaseRecord | undefined): LoadedFlag {
  return { name: 'values', value: 'inherited', content: Buffer.from(stringifyJson(inheritedValues(flags, baseline))) };
}

function inheritedValues(flags: readonly GivenFlag[], baseline: ReleaseRecord | undefined): JsonObject {
  const args = { flags, positionals: [] };
  if (!baseline || isOn(args, 'reset-values')) return {};
  if (isOn(args, 'reuse-values')) return overlay(baseline.chart.defaults, baseline.values);
  return isOn(args, 'reset-then-reuse-values') || valueFlagsIn(flags).length === 0 ? baseline.values : {};
}

/** Helm merges the value flags itself, into an empty chart. */
export function mergedValues(flags: readonly LoadedFlag[], host: Host, namespace?: string): Promise<JsonObject> {
  const valueFlags = valueFlagsIn(flags);
  if (valueFlags.length === 0) return Promise.resolve({});
  return withTempFolder(host, async (folder) => {
    writePrivate(path.join(folder, 'Chart.yaml'), 'apiVersion: v2\nname: values\nversion: 1.0.0\n');
    writePrivate(path.join(folder, 'templates/values.yaml'), 'values: {{ toJson .Values | b64enc | quote }}\n');
    const run = { form: 'template', flags: valueFlags, positionals: ['values', folder] } as const;
    const output = parseYaml(outputOf(await runOffline(run, host, namespace)), "helm's output");
    return objectAt(parseJson(fromBase64(stringAt(output, 'values') ?? '')));
  });
}
