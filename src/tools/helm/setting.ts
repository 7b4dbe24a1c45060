// What the Helm operations have in common before they differ.
import type { Discovery } from '../../cluster/cluster.js';
import { isOn, valueOf, type Arguments } from '../../flags/flags.js';
import { missingKind, place, type Placed } from '../../intent/placing.js';
import type { Session } from '../../intent/tool.js';
import { CRD, kindDefinedBy, schemaIn } from '../../merge/definitions.js';
import { stringAt } from '../../objects/json.js';
import type { Manifest } from '../../objects/manifests.js';
import { groupKindOf, keyOf } from '../../objects/object.js';
import type { Problem } from '../../plan/types.js';
import type { Method } from './decide.js';
import { hookBaselines, type HookRenders } from './hook-baselines.js';
import { runsOn, type ObservedHook } from './hooks.js';
import { manifestReader, type ManifestReader, type ReleaseName } from './manifest.js';
import { observer, type Observed } from './observe.js';
import type { ReleaseRecord } from './record.js';

/** How a program with Helm's library inside it differs from the helm command. It always applies server-side, by force. */
export interface Embedding {
  readonly manager: string;
  /** Runs on the rendered objects, hooks aside. */
  readonly postRender?: (manifests: readonly Manifest[]) => Promise<readonly Manifest[]>;
  readonly upgradeCrds?: boolean;
  /** CRDs that the program will have created by then. */
  readonly definitions?: readonly Manifest[];
}

type HookManifests = { readonly [Render in keyof HookRenders]: readonly Manifest[] };

export interface Setting {
  readonly discovery: Discovery;
  readonly read: ManifestReader;
  /** Finds each one's namespace and type, and reads nothing. */
  place(manifests: readonly Manifest[], definitions?: readonly Manifest[]): Placed[];
  /** `definitions` are CRDs that will be there by then. */
  observe(manifests: readonly Manifest[], definitions?: readonly Manifest[]): Promise<Observed[]>;
  /** Only the hooks for these events, unless `--no-hooks`. */
  observeHooks(
    hooks: HookManifests,
    events: readonly string[],
    definitions?: readonly Manifest[],
  ): Promise<ObservedHook[]>;
}

export async function settingOf({ cluster, mode }: Session, args: Arguments): Promise<Setting> {
  const discovery = await cluster.discover();
  const observeLive = observer(cluster);
  const placed = (manifests: readonly Manifest[], definitions: readonly Manifest[] = []): Placed[] =>
    manifests.map((manifest) => {
      const definition = definitionOf(manifest, definitions);
      return place(
        manifest,
        discovery,
        cluster.namespace,
        definition && stringAt(definition.object, 'spec', 'scope') !== 'Cluster',
      );
    });
  const observe = async <T extends Placed>(items: readonly T[]): Promise<(T & Observed)[]> =>
    mode === 'source' ? items.map((item) => ({ ...item, live: null })) : observeLive(items);
  return {
    discovery,
    read: manifestReader(),
    place: placed,
    observe: (manifests, definitions) => observe(placed(manifests, definitions)),
    observeHooks: async ({ recorded, rendered, renderedAgain = rendered }, events, definitions) => {
      if (isOn(args, 'no-hooks')) return [];
      const all = placed(rendered, definitions);
      const baselines = hookBaselines({
        recorded: placed(recorded, definitions),
        rendered: all,
        renderedAgain: placed(renderedAgain, definitions),
      });
      const hooks = all.map((hook, index) => ({ ...hook, previous: null, random: [], ...baselines[index] }));
      return observe(hooks.filter((hook) => runsOn(hook, events)));
    },
  };
}

function definitionOf({ object }: Manifest, definitions: readonly Manifest[]): Manifest | undefined {
  return definitions.find(
    ({ object: crd }) =>
      groupKindOf(crd) === CRD && kindDefinedBy(crd) === groupKindOf(object) && schemaIn(crd, object.apiVersion),
  );
}

export function isServed(item: Placed, definitions: readonly Manifest[]): boolean {
  return item.type !== undefined || definitionOf(item, definitions) !== undefined;
}

/** Helm maps every kind, old and new, before it writes. A CRD under `templates/` comes too late for that. */
export function kindProblems(
  previous: readonly Placed[],
  desired: readonly Placed[],
  definitions: readonly Manifest[] = [],
): Problem[] {
  const stored =
    'It is in the stored release. Put the definition back, or rewrite the record with the mapkubeapis plugin.';
  return [
    ...previous.filter((item) => !isServed(item, definitions)).map(({ ref }) => missingKind(ref, stored)),
    ...desired
      .filter((item) => !isServed(item, definitions))
      .map((item) =>
        missingKind(
          item.ref,
          definitionOf(item, desired) &&
            'Its definition is under templates/, which is too late. Move it to crds/, or install it first.',
        ),
      ),
  ];
}

export interface MethodFacts {
  readonly release: ReleaseName;
  readonly major: number;
  /** What `--server-side=auto` comes to. */
  readonly auto: boolean;
  readonly migrates: boolean;
}

export function methodOf(
  args: Arguments,
  { release, major, auto, migrates }: MethodFacts,
  embedding: Embedding | undefined,
): Method {
  const forceReplace = isOn(args, 'force') || isOn(args, 'force-replace');
  if (embedding)
    return {
      release,
      major: 4,
      manager: embedding.manager,
      serverSide: !forceReplace,
      forceConflicts: !forceReplace,
      forceReplace,
      migrates,
    };
  const asked = valueOf(args, 'server-side') ?? 'auto';
  const serverSide = major > 3 && (asked === 'auto' ? auto : asked === 'true');
  return {
    release,
    major,
    manager: 'helm',
    serverSide,
    forceConflicts: isOn(args, 'force-conflicts'),
    forceReplace,
    migrates,
  };
}

/** The keys of the objects that a deployed revision wrote, less any that a later, failed one may have deleted. */
export function deployedKeys(
  baseline: ReleaseRecord | undefined,
  last: ReleaseRecord | undefined,
  setting: Setting,
): Set<string> {
  if (baseline?.status !== 'deployed' || !last) return new Set();
  const keysIn = ({ manifest, name, revision }: ReleaseRecord): string[] =>
    setting.place(setting.read(manifest, `revision ${revision} of ${name}`)).map(({ ref }) => keyOf(ref));
  if (last.revision === baseline.revision) return new Set(keysIn(baseline));
  const kept = new Set(keysIn(last));
  return new Set(keysIn(baseline).filter((key) => kept.has(key)));
}
