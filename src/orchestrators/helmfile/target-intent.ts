// The releases of one cluster as one intent, with helmfile's hooks and with what a failure keeps it from.
import type { Environment } from '../../host/host.js';
import { joinIntents } from '../../intent/join.js';
import type { Intent } from '../../intent/step.js';
import { withSecrets } from '../../intent/with-secrets.js';
import { firstOfEach, groupBy } from '../../objects/grouping.js';
import { firstAndCount } from '../../objects/text.js';
import { problemOf } from '../../plan/problems.js';
import type { CommandHook, Problem } from '../../plan/types.js';
import { idOf } from '../../tools/helm/manifest.js';
import type { DecidedRelease } from './decide.js';
import type { HelmfileVerb } from './flags.js';
import { commandHooksOf, uncheckedHooks, type Secrecy } from './hooks.js';
import type { WantedRelease } from './releases.js';
import { ledgerOf } from './secrets.js';
import type { State } from './state.js';
import { fetchesIntoHooks } from './store-keys.js';

export interface TargetSetting {
  readonly verb: HelmfileVerb;
  /** On every cluster. */
  readonly all: readonly DecidedRelease[];
  /** Each release that helmfile does not get to, with the one whose failure stops it. */
  readonly stopped: ReadonlyMap<WantedRelease, WantedRelease>;
  readonly decrypted: readonly string[];
  readonly env: Environment;
}

const MOST_NAMED = 5;

export async function targetIntent(own: readonly DecidedRelease[], setting: TargetSetting): Promise<Intent> {
  const { stopped, decrypted } = setting;
  const parts = own.map(({ wanted, intent }): Intent => {
    if (!stopped.has(wanted) || !acts(intent)) return intent;
    return { ...intent, steps: intent.steps.map((step) => ({ ...step, blocked: true })), ifFailing: [] };
  });
  const commandHooks = await hooksOf(own, setting);
  const problems = unreachedWarnings(own, stopped);
  const joined = joinIntents([...parts, { steps: [], problems, unchecked: uncheckedHooks(commandHooks) }]);
  const rendered = own.flatMap(({ wanted, intent: { releases = [] } }) =>
    releases.map((release) => ({ wanted, id: idOf(release), values: (release.after ?? release.before)?.values ?? {} })),
  );
  return withSecrets({ ...joined, commandHooks }, await ledgerOf(rendered, decrypted), 'helm.sh/');
}

function acts({ releases = [] }: Intent): boolean {
  return releases.some(({ action }) => action !== 'none');
}

async function hooksOf(own: readonly DecidedRelease[], setting: TargetSetting): Promise<CommandHook[]> {
  const { verb, all, stopped, env } = setting;
  const states = firstOfEach(own, ({ wanted }) => wanted.state).map(({ wanted }) => wanted.state);
  const fetching = await Promise.all(states.map(fetchesIntoHooks));
  const secrecyOf = (state: State): Secrecy => ({ env, hidesArguments: fetching[states.indexOf(state)] === true });
  const changing = new Set(all.flatMap(({ wanted, intent }) => (acts(intent) ? [wanted.state] : [])));
  return [
    ...states.flatMap((state) => commandHooksOf(state.hooks, { verb }, secrecyOf(state))),
    ...own.flatMap(({ wanted, intent }) => {
      const { spec, state } = wanted;
      const release = intent.releases?.[0] ?? { name: spec.name, namespace: spec.namespace, action: 'none' };
      const occasion = { verb, release, isReached: !stopped.has(wanted), stateChanges: changing.has(state) };
      const hooks = commandHooksOf(spec.hooks, occasion, secrecyOf(state));
      // helmfile prepares no chart for a release that is not to be installed.
      return hooks.filter(({ event }) => spec.installed || event !== 'prepare');
    }),
  ];
}

function unreachedWarnings(own: readonly DecidedRelease[], stopped: TargetSetting['stopped']): Problem[] {
  const isStoppedByAnother = (wanted: WantedRelease): boolean => stopped.has(wanted) && stopped.get(wanted) !== wanted;
  const held = own.filter(({ wanted, intent }) => acts(intent) && isStoppedByAnother(wanted));
  return groupBy(held, ({ wanted }) => stopped.get(wanted)).map((alike) => {
    const names = alike.map(({ wanted }) => wanted.spec.name);
    const cause = stopped.get(alike[0].wanted)?.spec.name;
    const message = `helmfile stops at the release ${cause}, and does not get to ${firstAndCount(names, MOST_NAMED)}`;
    return problemOf('releases-not-reached', message);
  });
}
