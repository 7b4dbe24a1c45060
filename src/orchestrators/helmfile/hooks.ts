// The commands that helmfile runs around a deploy. Pure.
import type { Environment } from '../../host/host.js';
import { withSpansReplaced } from '../../secrets/span.js';
import { secretSettingsIn } from '../../secrets/settings.js';
import { MASKS } from '../../plan/placeholders.js';
import type { CommandHook, Release, Unchecked } from '../../plan/types.js';
import type { HelmfileVerb } from './flags.js';
import type { StateHook } from './state.js';

/** These run for any command that reads the charts, and so also for a plan. */
const RUN_FOR_PLANS = ['prepare', 'cleanup'];
/** Shorter values of variables are such as `true` or `prod`. */
const SHORTEST_HIDDEN = 8;

interface Occasion {
  readonly verb: HelmfileVerb;
  /** Undefined for the hooks of a state file. */
  readonly release?: Pick<Release, 'name' | 'namespace' | 'action'>;
  /** Whether helmfile gets to the release. */
  readonly isReached?: boolean;
  /** Whether any release of the state file changes, which is when `apply` runs every `preapply` hook. */
  readonly stateChanges?: boolean;
}

/** In the order in which they happen. */
function eventsOn({ verb, release, isReached, stateChanges }: Occasion): string[] {
  if (!release) return RUN_FOR_PLANS;
  const first = verb === 'apply' && stateChanges ? ['preapply'] : [];
  const removal = release.action === 'uninstall' ? ['preuninstall', 'postuninstall'] : [];
  const own = verb === 'destroy' ? removal : ['presync', ...removal, 'postsync'];
  const isDeployed = isReached && release.action !== 'none';
  return ['prepare', ...first, ...(isDeployed ? own : []), 'cleanup'];
}

/** What may have put a secret into a hook's arguments. */
export interface Secrecy {
  readonly env: Environment;
  /** A template fetches one into some hook's arguments, and there is no telling which. */
  readonly hidesArguments: boolean;
}

export function commandHooksOf(hooks: readonly StateHook[], occasion: Occasion, secrecy: Secrecy): CommandHook[] {
  const { release } = occasion;
  return eventsOn(occasion).flatMap((event) =>
    hooks
      .filter(({ events }) => events.includes(event))
      .map((hook) => ({
        event,
        ...(hook.name && { name: hook.name }),
        command: commandOf(hook, secrecy),
        ...(release && { release: `${release.namespace}/${release.name}` }),
        ran: RUN_FOR_PLANS.includes(event),
      })),
  );
}

/** A state's templates can put any variable into an argument, and there is no telling which of those are secret. */
function commandOf({ command, args, kubectlApply }: StateHook, { env, hidesArguments }: Secrecy): string {
  if (hidesArguments && !kubectlApply && args.length > 0) return `${command} ${MASKS.same}`;
  const applied = kubectlApply?.filename ? ['-f', kubectlApply.filename] : ['-k', kubectlApply?.kustomize ?? ''];
  const program = kubectlApply ? 'kubectl apply' : command;
  const words = kubectlApply ? applied : args;
  const written = words.map((word) => (word.includes(' ') ? `'${word}'` : word));
  const hidden = Object.values(env)
    .flatMap((value) => (value && value.length >= SHORTEST_HIDDEN && !value.startsWith('/') ? [value] : []))
    .sort((a, b) => b.length - a.length);
  const line = hidden.reduce((text, value) => text.replaceAll(value, MASKS.same), written.join(' '));
  return `${program} ${withSpansReplaced(line, secretSettingsIn(line), () => MASKS.same)}`.trim();
}

/** Names the first of the hooks that run before a release is deployed, and that kplan does not run. */
export function preparerAmong(hooks: readonly StateHook[], verb: HelmfileVerb): string | undefined {
  const early = verb === 'apply' ? ['preapply', 'presync'] : ['presync'];
  const event = early.find((name) => hooks.some(({ events }) => events.includes(name)));
  return event && `a ${event} hook`;
}

export function uncheckedHooks(hooks: readonly CommandHook[]): Unchecked[] {
  const events = [...new Set(hooks.flatMap(({ event, ran }) => (ran ? [] : [event])))];
  if (events.length === 0) return [];
  const what = `what helmfile's ${events.join(', ')} hooks do`;
  return [{ what, reason: 'kplan never runs them', gates: ['unverified'] }];
}
