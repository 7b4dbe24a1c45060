// What `helmfile apply` hears from `helm diff`, by which it upgrades a release or leaves it alone.
import { isOn, parseBoolean, valueOf } from '../../flags/flags.js';
import { foldersIn, isKplans, nameIn, pluginRoots } from '../../host/helm-plugins.js';
import type { Environment, Host } from '../../host/host.js';
import { isDeployed } from '../../intent/step.js';
import { equal } from '../../objects/json.js';
import type { Manifest } from '../../objects/manifests.js';
import { keyOfObject } from '../../objects/object.js';
import { MODES, type Mode } from '../../plan/types.js';
import { asSource } from '../../planner/source-mode.js';
import type { DeployIntent } from '../../tools/helm/deploy.js';
import { HOOK } from '../../tools/helm/manifest.js';
import type { ReleaseRecord } from '../../tools/helm/record.js';
import type { HelmfileCommand } from './flags.js';
import { wordsIn, type WantedRelease } from './releases.js';

export interface DiffPlugin {
  /** With `none`, the deploy is taken to run where helm-diff is installed. */
  readonly kind: 'helm-diff' | 'kplan' | 'none';
  readonly roots: readonly string[];
}

export async function findDiffPlugin(host: Host): Promise<DiffPlugin> {
  const roots = await pluginRoots(host);
  const folder = roots.flatMap(foldersIn).find((one) => nameIn(one) === 'diff');
  if (folder === undefined) return { kind: 'none', roots };
  return { kind: isKplans(folder) ? 'kplan' : 'helm-diff', roots };
}

/** How the plugin is asked about one release. */
export interface DiffSetting {
  readonly isKplan: boolean;
  readonly mode: Mode;
  readonly comparesHooks: boolean;
  readonly comparesTests: boolean;
  /** Whether the chart's `lookup` finds anything. */
  readonly looksUp: boolean;
}

export function diffSettingOf(
  { state, command }: WantedRelease,
  { args }: HelmfileCommand,
  { kind }: DiffPlugin,
  env: Environment,
): DiffSetting {
  const own = valueOf(args, 'diff-args');
  const words = (own ? wordsIn(own) : wordsIn(...state.helmDefaults.diffArgs)).flatMap((word) => word.split('='));
  const wordAfter = (flag: string): string | undefined =>
    words.includes(flag) ? words[words.indexOf(flag) + 1] : undefined;
  const has = (flag: string): boolean => words.includes(flag) && wordAfter(flag) !== 'false';
  const named = has('--mode') ? wordAfter('--mode') : env.KPLAN_MODE;
  const kplanMode = kind === 'kplan' && !has('--three-way-merge') ? MODES.find((mode) => mode === named) : undefined;
  const readsLive =
    has('--three-way-merge') || isOn(command.args, 'take-ownership') || parseBoolean(env.HELM_DIFF_THREE_WAY_MERGE);
  return {
    isKplan: kind === 'kplan',
    mode: kplanMode ?? (readsLive ? 'three-way' : 'source'),
    comparesHooks: !isOn(args, 'no-hooks') && !has('--no-hooks'),
    comparesTests: isOn(args, 'include-tests') || has('--include-tests'),
    looksUp: kind === 'kplan' || wordAfter('--dry-run') === 'server',
  };
}

/** Whether the plugin finds that the manifests differ. `last` is the release's newest revision. */
export function manifestsDiffer(intent: DeployIntent, last: ReleaseRecord, setting: DiffSetting): boolean {
  const rendered = intent.observed?.rendered.record;
  if (!rendered) return true;
  if (!setting.isKplan) return !equal(textsOf(last, setting), textsOf(rendered, setting));
  if (last.status !== 'deployed') return true;
  const { recorded = [], rendered: hooks = [] } = intent.hookManifests ?? {};
  const objectsOf = (manifests: readonly Manifest[]): Record<string, Manifest['object'] | null> =>
    Object.fromEntries(
      manifests
        .filter(({ object }) => isCompared(object.metadata.annotations?.[HOOK] ?? '', setting))
        .map(({ object }) => [keyOfObject(object), asSource(object)]),
    );
  const edits = intent.steps
    .filter(isDeployed)
    .some(({ previous, desired }) => !equal(asSource(previous), asSource(desired)));
  return edits || !equal(objectsOf(recorded), objectsOf(hooks));
}

function isCompared(events: string, { comparesHooks, comparesTests }: DiffSetting): boolean {
  return comparesHooks && (comparesTests || !/^["']?test(-success)?["']?$/.test(events.trim()));
}

/** helm-diff compares each document's text, so that a comment is a change too. */
function textsOf({ manifest, hooks }: ReleaseRecord, setting: DiffSetting): string[] {
  const documentsIn = (text: string): string[] => text.split(/^---$/m).map((document) => document.trim());
  const eventsIn = (document: string): string => /helm\.sh\/hook["']?:(.*)/.exec(document)?.[1] ?? '';
  const compared = documentsIn(hooks).filter((document) => isCompared(eventsIn(document), setting));
  return [...documentsIn(manifest), ...compared].filter(Boolean).sort();
}
