import type { Step } from '../../../intent/step.js';
import { formatPath, parsePointer } from '../../../objects/path.js';
import { isSecret } from '../../../objects/secret.js';
import { problemOf } from '../../../plan/problems.js';
import type { Problem } from '../../../plan/types.js';
import type { ChartFile, ReleaseRecord } from '../record.js';
import type { Rendering } from './rendering.js';

interface Renders {
  readonly rendered: Rendering;
  readonly baseline: ReleaseRecord | undefined;
  readonly isErratic: boolean;
}

/** What a render shows that will surprise its user. */
export function renderWarnings({ rendered, baseline, isErratic }: Renders, steps: readonly Step[]): Problem[] {
  const erratic = problemOf(
    'random-value',
    'the chart renders a different set of objects each time, so the real run may not match this plan',
  );
  return [...steps.flatMap(rotations), ...(isErratic ? [erratic] : []), ...ignoredDefinitions(rendered, baseline)];
}

function rotations({ ref, unknown = [], previous, live }: Step): Problem[] {
  const paths = unknown.map((pointer) =>
    formatPath(parsePointer(pointer).map((key) => (/^\d+$/.test(key) ? Number(key) : key))),
  );
  if (paths[0] === undefined || !(previous ?? live)) return [];
  const fate = isSecret(ref) ? 'so this secret will rotate' : 'so it changes with every upgrade';
  return [
    problemOf('random-value', `${paths.join(', ')} is generated anew on each render, ${fate}`, {
      object: ref,
      path: paths[0],
      hint: "Set it in the release's values, or have the chart keep the live value with lookup.",
    }),
  ];
}

function ignoredDefinitions({ record, definitions }: Rendering, baseline: ReleaseRecord | undefined): Problem[] {
  if (!baseline || definitions.length > 0) return [];
  const old = new Map(definitionFiles(baseline).map(({ name, data }) => [name, data]));
  const changed = definitionFiles(record)
    .filter(({ name, data }) => old.get(name) !== data)
    .map(({ name }) => name);
  if (changed.length === 0) return [];
  const files = changed.length > 3 ? `${changed.length} files under crds/` : changed.join(', ');
  const hint = 'Apply them yourself, before the upgrade: kubectl apply --server-side -f crds/';
  return [problemOf('crds-not-upgraded', `the chart changes ${files}, but an upgrade leaves crds/ alone`, { hint })];
}

function definitionFiles({ chart }: ReleaseRecord): ChartFile[] {
  return chart.files.filter(({ name }) => /^crds\/.*\.(ya?ml|json)$/i.test(name));
}
