// Reads a release's manifests and hooks, and finds their objects in the cluster.
import type { Discovery, ObjectRead } from '../../cluster/cluster.js';
import { isOn, type Arguments } from '../../flags/flags.js';
import { resolveManifest, type ResolvedManifest } from '../../intent/resolve.js';
import type { Session } from '../../intent/tool.js';
import { stringAt } from '../../objects/json.js';
import type { Manifest } from '../../objects/manifests.js';
import { keyOf } from '../../objects/object.js';
import { hookBaselines, type HookRenders } from './hook-baselines.js';
import { runsOn, type ObservedHook } from './hooks.js';
import { manifestParser, type ManifestParser } from './manifest.js';
import { observer, type Observer, type ReleaseObject } from './observe.js';
import { storedManifests, type ReleaseRecord } from './record.js';
import { definitionOf } from './served-kinds.js';
import { objectRead } from './window/scene.js';

type HookManifests = { readonly [Render in keyof HookRenders]: readonly Manifest[] };

export interface ReleaseReader extends ManifestParser {
  readonly discovery: Discovery;
  /** Finds each one's namespace and type, and reads nothing. */
  resolve(manifests: readonly Manifest[], definitions?: readonly Manifest[]): ResolvedManifest[];
  /** `definitions` are CRDs that will be there by then. */
  observe(manifests: readonly Manifest[], definitions?: readonly Manifest[]): Promise<ReleaseObject[]>;
  /** Begins the reads that `observe` will need. */
  readAhead(reads: readonly ObjectRead[]): void;
  readonly alreadyRead: Observer['alreadyRead'];
  /** Only the hooks for these events, unless `--no-hooks`. */
  observeHooks(
    hooks: HookManifests,
    events: readonly string[],
    definitions?: readonly Manifest[],
  ): Promise<ObservedHook[]>;
}

export async function releaseReader({ cluster, mode }: Session, args: Arguments): Promise<ReleaseReader> {
  const discovery = await cluster.discover();
  const live = observer(cluster);
  const resolved = (manifests: readonly Manifest[], definitions: readonly Manifest[] = []): ResolvedManifest[] =>
    manifests.map((manifest) => {
      const definition = definitionOf(manifest, definitions);
      return resolveManifest(
        manifest,
        discovery,
        cluster.namespace,
        definition && stringAt(definition.object, 'spec', 'scope') !== 'Cluster',
      );
    });
  const observe = async <T extends ResolvedManifest>(items: readonly T[]): Promise<(T & ReleaseObject)[]> =>
    mode === 'source' ? items.map((item) => ({ ...item, live: null })) : live.observe(items);
  return {
    discovery,
    ...manifestParser(),
    alreadyRead: live.alreadyRead,
    readAhead(reads) {
      if (mode === 'source') return;
      // A failure comes out when the object is asked for again.
      live.observe(reads.flatMap((read) => objectRead(discovery.versions, read) ?? [])).catch(() => {});
    },
    resolve: resolved,
    observe: (manifests, definitions) => observe(resolved(manifests, definitions)),
    observeHooks: async ({ recorded, rendered, renderedAgain = rendered }, events, definitions) => {
      if (isOn(args, 'no-hooks')) return [];
      const all = resolved(rendered, definitions);
      const baselines = hookBaselines({
        recorded: resolved(recorded, definitions),
        rendered: all,
        renderedAgain: resolved(renderedAgain, definitions),
      });
      const hooks = all.map((hook, index) => ({ ...hook, previous: null, random: [], ...baselines[index] }));
      return observe(hooks.filter((hook) => runsOn(hook, events)));
    },
  };
}

/** The keys of the objects that a deployed revision wrote, less any that a later, failed one may have deleted. */
export function deployedKeys(
  baseline: ReleaseRecord | undefined,
  last: ReleaseRecord | undefined,
  reader: ReleaseReader,
): Set<string> {
  if (baseline?.status !== 'deployed' || !last) return new Set();
  const keysIn = (record: ReleaseRecord): string[] =>
    reader.resolve(storedManifests(record, reader.read)).map(({ ref }) => keyOf(ref));
  if (last.revision === baseline.revision) return new Set(keysIn(baseline));
  const kept = new Set(keysIn(last));
  return new Set(keysIn(baseline).filter((key) => kept.has(key)));
}
