import type { Manifest } from '../objects/manifests.js';
import { keyOf, refOf } from '../objects/object.js';
import { distinct, duplicateWarnings } from './resolve.js';
import type { Intent, Step } from './step.js';

/** Two sets of manifests, paired by identity, for `source` mode. */
export function sourceIntent(previous: readonly Manifest[], desired: readonly Manifest[]): Intent {
  const identified = (manifests: readonly Manifest[]): (Manifest & Pick<Step, 'ref'>)[] =>
    manifests.map((manifest) => {
      const ref = refOf(manifest.object);
      return { ...manifest, ref: { ...ref, name: ref.name || String(manifest.object.metadata.generateName) } };
    });
  const olds = distinct(identified(previous));
  const rendered = identified(desired);
  const news = distinct(rendered);
  const recorded = new Map(olds.map(({ ref, object }) => [keyOf(ref), object]));
  const staying = new Set(news.map(({ ref }) => keyOf(ref)));
  const unsent = {
    type: undefined,
    live: null,
    write: { mechanism: 'none' },
    manager: '',
    onFailure: 'continue',
  } as const;
  const steps: Step[] = [
    ...news.map(({ ref, source, object }) => ({
      ...unsent,
      ref,
      source,
      previous: recorded.get(keyOf(ref)) ?? null,
      desired: object,
      submitted: object,
    })),
    ...olds
      .filter(({ ref }) => !staying.has(keyOf(ref)))
      .map(({ ref, source, object }) => ({ ...unsent, ref, source, previous: object, desired: null, submitted: null })),
  ];
  return { steps, problems: duplicateWarnings(rendered) };
}
