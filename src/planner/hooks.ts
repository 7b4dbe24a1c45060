// The hooks that will run, each compared with the last revision's. A hook has no lasting live object to compare with.
import { withUnknown } from '../compare/fields.js';
import type { Step } from '../intent/step.js';
import { counterpart } from '../objects/counterpart.js';
import { keyOf, type KubeObject } from '../objects/object.js';
import { parsePointer, toPointer } from '../objects/path.js';
import type { Change, Hook } from '../plan/types.js';
import type { Prediction } from '../predict/prediction.js';
import type { Masker } from '../secrets/mask.js';
import { findingOf, type Finding } from './findings.js';
import type { PlanOptions } from './options.js';
import { predictionFromSources } from './source-mode.js';

interface RunningHooks {
  /** One for each hook, however many events it runs for. */
  readonly findings: readonly Finding[];
  /** In the order in which they run, given what the rules have left of each finding. */
  list(changes: readonly (Change | undefined)[]): Hook[];
}

export function runningHooks(predictions: readonly Prediction[], masker: Masker, options: PlanOptions): RunningHooks {
  const running = predictions.flatMap(({ step, outcome }) =>
    step.hook && outcome !== 'not-reached' ? [{ step, hook: step.hook }] : [],
  );
  const manifestKey = ({ ref, source, release }: Step): string => `${release} ${source} ${keyOf(ref)}`;
  const distinct = new Map(running.map(({ step }) => [manifestKey(step), step]));
  const indexOf = new Map([...distinct.keys()].map((key, index) => [key, index]));
  return {
    findings: [...distinct.values()].map((step) => findingOfHook(step, masker, options)),
    list: (changes) =>
      running.map(({ step, hook }) =>
        step.lacksRecord ? hook : withChange(hook, changes[indexOf.get(manifestKey(step)) ?? -1]),
      ),
  };
}

function findingOfHook(step: Step, masker: Masker, options: PlanOptions): Finding {
  const prediction = predictionFromSources({ ...step, write: { mechanism: 'none' } });
  const { unknown } = prediction;
  // The last revision's random values are as good as this one's, so both sides show the placeholder.
  const masking: Masker = {
    ...masker,
    sides: (sides) => {
      const { before, after } = masker.sides(sides);
      return { before: withUnknownAsIn(before, after, unknown), after };
    },
  };
  return findingOf(prediction, masking, { ...options, mode: 'source' });
}

function withUnknownAsIn(
  before: KubeObject | null,
  after: KubeObject | null,
  pointers: readonly string[],
): KubeObject | null {
  const places = pointers.map((pointer) => counterpart(after, parsePointer(pointer), before));
  const inBefore = places.flatMap((keys) => (keys ? [toPointer(keys)] : []));
  return withUnknown(before, inBefore);
}

function withChange(hook: Hook, change: Change | undefined): Hook {
  if (!change) return hook;
  if (!change.after) return { ...hook, change: 'unchanged' };
  const { before, after, fields } = change;
  return before ? { ...hook, change: 'changed', before, after, fields } : { ...hook, change: 'new', after };
}
