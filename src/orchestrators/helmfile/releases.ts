// Joins each release of a state to helmfile's call for it, and gives the helm command that the deploy will run.
import path from 'node:path';
import { isOn, switchedOn, valueOf, type Flags, type GivenFlag } from '../../flags/flags.js';
import type { Environment } from '../../host/host.js';
import { KplanError } from '../../objects/errors.js';
import { helmCommand, type HelmCommand } from '../../tools/helm/command.js';
import { HELM_VERBS } from '../../tools/helm/flags.js';
import { isFor, NOT_DEPLOYED, readCall, readHelmWords, type HelmCall, type ReadCall } from './calls.js';
import type { HelmfileCommand } from './flags.js';
import { contextOf, settingOf, type ReleaseSettings, type ReleaseSpec, type State } from './state.js';

export interface WantedRelease {
  readonly spec: ReleaseSpec;
  readonly state: State;
  readonly command: HelmCommand;
  /** Where helmfile runs helm. */
  readonly cwd: string;
}

interface ReleasesSetting {
  readonly command: HelmfileCommand;
  readonly environment: string;
  readonly env: Environment;
}

const UNINSTALL: Flags = HELM_VERBS.uninstall ?? {};

/** The releases that helmfile has asked helm about, which are those that its selectors pick. */
export function calledReleases(
  states: readonly State[],
  calls: readonly HelmCall[],
  setting: ReleasesSetting,
): WantedRelease[] {
  const waiting = new Set(calls.map(readCall));
  const wanted = states.flatMap((state) =>
    state.releases.flatMap((spec): WantedRelease[] => {
      const context = contextOf(spec, state, setting.environment);
      const call = [...waiting].find((one) => isFor(one, spec, context));
      if (!call) return [];
      waiting.delete(call);
      const command = spec.installed ? upgradeOf(call, spec, state, setting) : uninstallOf(spec, state, setting);
      return [{ spec, state, command, cwd: call.cwd }];
    }),
  );
  const stray = [...waiting].find(({ isDiff }) => isDiff);
  if (!stray) return wanted;
  const message = `helmfile deploys the release ${stray.name}, which "helmfile build" does not list`;
  const hint = 'See that the state gives the same releases each time that it is read.';
  throw new KplanError('helmfile-failed', message, { hint });
}

export function destroyedReleases(states: readonly State[], setting: ReleasesSetting): WantedRelease[] {
  return states.flatMap((state) =>
    state.releases.map((spec) => ({
      spec,
      state,
      command: uninstallOf(spec, state, setting),
      cwd: path.dirname(state.file),
    })),
  );
}

/** helmfile splits these at spaces, with no regard for quotes. */
export function wordsIn(...texts: readonly (string | undefined)[]): string[] {
  return texts.flatMap((text) => text?.split(' ').filter(Boolean) ?? []);
}

function given(name: string, value: string | number | undefined): GivenFlag[] {
  return value === undefined || value === '' ? [] : [{ name, value: String(value) }];
}

const HISTORY_MAX = 10;

function upgradeOf(call: ReadCall, spec: ReleaseSpec, state: State, { command, env }: ReleasesSetting): HelmCommand {
  const { args } = command;
  const isSet = (key: keyof ReleaseSettings): boolean => settingOf(key, spec, state) === true;
  const switches = {
    install: true,
    'create-namespace': settingOf('createNamespace', spec, state) ?? true,
    atomic: isSet('atomic') || isSet('rollbackOnFailure'),
    'cleanup-on-fail': isSet('cleanupOnFail'),
    force: isSet('force'),
    'force-conflicts': isSet('forceConflicts'),
    wait: isSet('wait') || isOn(args, 'wait'),
    'wait-for-jobs': isSet('waitForJobs') || isOn(args, 'wait-for-jobs'),
    'skip-crds': state.helmDefaults.skipCRDs || isOn(args, 'skip-crds'),
    'skip-schema-validation': isOn(args, 'skip-schema-validation'),
    'take-ownership': isOn(args, 'take-ownership'),
  };
  const syncArgs = valueOf(args, 'sync-args');
  const flags = [
    ...Object.entries(switches).flatMap(([name, isOnHere]) => (isOnHere ? [switchedOn(name)] : [])),
    ...given('server-side', spec.serverSide || valueOf(args, 'server-side') || state.helmDefaults.serverSide),
    ...given('history-max', settingOf('historyMax', spec, state) ?? HISTORY_MAX),
    ...readHelmWords(syncArgs ? wordsIn(syncArgs) : wordsIn(...state.helmDefaults.syncArgs)).flags,
    ...call.args.flags,
  ].filter(({ name }) => !Object.hasOwn(NOT_DEPLOYED, name));
  return helmCommand('upgrade', { flags, positionals: [spec.name, call.chart] }, env);
}

function uninstallOf(spec: ReleaseSpec, state: State, { command, environment, env }: ReleasesSetting): HelmCommand {
  const { args } = command;
  const extra = readHelmWords(wordsIn(valueOf(args, 'args'), ...state.helmDefaults.args));
  const flags = [
    ...given('kubeconfig', valueOf(args, 'kubeconfig')),
    ...given('kube-context', contextOf(spec, state, environment)),
    ...given('namespace', spec.namespace),
    ...given('cascade', spec.cascade || valueOf(args, 'cascade') || state.helmDefaults.cascade),
    ...extra.flags.filter(({ name }) => Object.hasOwn(UNINSTALL, name)),
  ];
  return helmCommand('uninstall', { flags, positionals: [spec.name] }, env);
}
