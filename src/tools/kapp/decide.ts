// kapp's changes, put in its order, as an intent.
import type { Intent, Step } from '../../intent/step.js';
import { getIn, type Place } from '../../objects/json.js';
import { describeRef, refOf, type KubeObject, type Ref } from '../../objects/object.js';
import type { ProblemCode } from '../../plan/codes.js';
import { isError, problemOf } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import { leavesOf } from '../../secrets/leaves.js';
import { subjectOf, type KappChange } from './changes.js';
import type { KappConfig } from './config.js';
import { placesOf } from './field-path.js';
import { originalOf } from './history.js';
import { kappKey } from './marks.js';
import { orderOf, type Node } from './order.js';
import type { KappRun } from './prepare.js';
import { recordStep, stepOf, updateStrategyOf } from './steps.js';

export interface Observations {
  readonly changes: readonly KappChange[];
  readonly config: KappConfig;
  /** Any error among them stops kapp before it starts. */
  readonly problems: readonly Problem[];
  /** By kapp's key: objects that stand where kapp means to create one. */
  readonly occupants: ReadonlyMap<string, KubeObject>;
}

const RACE = problemOf(
  'kapp-stops-early',
  'kapp sends several changes at once and exits at the first refusal, so some shown as applied may not be',
  { hint: 'With --exit-early-on-apply-error=false it applies all that does not depend on a refused change.' },
);

export function decide({ changes, config, problems, occupants }: Observations, run: KappRun): Intent {
  const { waves, stuck } = orderOf(changes, config);
  const all = [...problems, ...cycleAmong(stuck), ...changes.flatMap((change) => noticesOf(change, run))];
  const isBlocked = all.some(isError);
  const refsOf = (nodes: Iterable<Node>): Ref[] => [...nodes].map(({ change }) => refOf(subjectOf(change)));

  const steps = [...waves, stuck].flatMap((wave, index) => {
    const earlier = refsOf(waves.slice(0, index).flat());
    return wave.flatMap(({ change, waitsFor }): Step[] => {
      if (change.op === 'wait') return [];
      const step = stepOf(change, run, occupants.get(kappKey(subjectOf(change))) ?? null);
      if (isBlocked) return [{ ...step, blocked: true }];
      const needed = refsOf(waitsFor);
      return [{ ...step, waitsFor: run.options.exitsEarly ? earlier : needed, needsReady: needed }];
    });
  });
  const isRace =
    run.options.exitsEarly && waves.some((wave) => wave.filter(({ change }) => change.op !== 'keep').length > 1);
  return {
    steps: run.app.isNew ? [recordStep(run.app), ...steps] : steps,
    problems: all,
    ifFailing: isRace ? [RACE] : [],
    ...maskedByConfig(changes, config),
  };
}

const MOST_NAMED = 4;

function cycleAmong(stuck: readonly Node[]): Problem[] {
  if (stuck.length === 0) return [];
  const names = stuck.slice(0, MOST_NAMED).map(({ change }) => describeRef(refOf(subjectOf(change))));
  const more = stuck.length > MOST_NAMED ? ' and more' : '';
  const message = `the change rules make a cycle, which holds up ${names.join(', ')}${more}`;
  return [problemOf('kapp-refuses', message, { hint: 'Remove one of the rules.' })];
}

function noticesOf(change: KappChange, run: KappRun): Problem[] {
  const notice = (code: ProblemCode, message: string, hint: string): Problem[] => [
    problemOf(code, message, { object: refOf(subjectOf(change)), hint }),
  ];
  if (change.op === 'wait') {
    return notice(
      'kapp-waits',
      'it does not exist, and kapp will wait until it does',
      'Something else must create it, or the deploy times out.',
    );
  }
  if (change.op !== 'update' || updateStrategyOf(change, run) !== 'skip') return [];
  return notice(
    'kapp-skips-update',
    'it differs from its file, but its update strategy is skip',
    'Remove the strategy to update it.',
  );
}

/** What the user's `diffMaskRules` keep out of kapp's own diff: as places, and as text in case it turns up elsewhere. */
function maskedByConfig(
  changes: readonly KappChange[],
  { maskRules }: KappConfig,
): Pick<Intent, 'secrets' | 'secretPlaces'> {
  if (maskRules.length === 0) return {};
  const inObject = (object: KubeObject): Place[] =>
    maskRules.flatMap(({ matches, path }) => (matches(object) ? placesOf(object, path) : []));
  const leaves = changes
    .flatMap(statesOf)
    .flatMap((object) => inObject(object).flatMap((keys) => leavesOf(getIn(object, keys))));
  return { secrets: leaves.map(({ text }) => text), secretPlaces: { inObject, inValues: () => [] } };
}

/** The object as the input, the cluster and kapp's record have it. */
function statesOf(change: KappChange): KubeObject[] {
  if (!('live' in change)) return [change.input];
  return [subjectOf(change), change.live, originalOf(change.live)].filter((object) => object !== null);
}
