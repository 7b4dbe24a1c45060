// Pairs the input with the app's objects, and says what kapp will do about each.
import type { Manifest } from '../../objects/manifests.js';
import { withMetadata, type KubeObject } from '../../objects/object.js';
import { withoutHistory } from './history.js';
import { annotationOf, kappKey, withoutIdentity } from './marks.js';
import { compareWithLive, without, type Rebaser } from './rebase.js';
import { renewed } from './renewal.js';
import {
  isStoredVersion,
  isVersioned,
  lineageOf,
  lineagesIn,
  referringTo,
  versionNumberOf,
  versionsKept,
} from './versioned.js';

export type KappChange =
  | { readonly op: 'create' | 'wait'; readonly input: KubeObject; readonly source: string }
  | { readonly op: 'delete'; readonly live: KubeObject }
  | ComparedChange;

export interface ComparedChange {
  /** With `keep`, kapp sends nothing. */
  readonly op: 'update' | 'keep';
  /** Labelled, and with its references pointed at versions. */
  readonly input: KubeObject;
  readonly source: string;
  readonly live: KubeObject;
  readonly rebased: KubeObject;
  readonly lacksYtt: boolean;
}

export function subjectOf(change: KappChange): KubeObject {
  return change.op === 'delete' ? change.live : change.input;
}

/** Versioned resources, then the rest of the input in its order, then deletions. */
export async function changesBetween(
  existing: readonly KubeObject[],
  given: readonly Manifest[],
  rebaser: Rebaser,
  now: Date,
): Promise<KappChange[]> {
  const lineages = lineagesIn(existing);
  const others = new Map(existing.filter((live) => !isStoredVersion(live)).map((live) => [kappKey(live), live]));
  const latest = (key: string): KubeObject | undefined => lineages.get(key)?.at(-1);
  const manifests = given.map(({ object, source }) => ({
    object: renewed(object, latest(kappKey(object)) ?? others.get(kappKey(object)), now),
    source,
  }));

  let plain = manifests.filter(
    ({ object }) => !isVersioned(object) || annotationOf(object, 'versioned-keep-original') !== undefined,
  );
  let versioned = manifests
    .filter(({ object }) => isVersioned(object))
    .map(({ object, source }) => {
      const last = latest(kappKey(object));
      const name = `${object.metadata.name}-ver-${(last ? versionNumberOf(last) : 0) + 1}`;
      return { object: withMetadata(object, { name }), source };
    });
  const versionChanges: KappChange[] = [];
  // Twice, as kapp does, since one versioned resource may refer to a later one.
  for (const index of [...versioned.keys(), ...versioned.keys()]) {
    const manifest = versioned[index] as Manifest;
    const change = await versionChange(manifest, latest(lineageOf(manifest.object)), rebaser);
    const point = ({ object, source }: Manifest): Manifest => ({
      object: referringTo(subjectOf(change), object, rebaser.config.templateRules),
      source,
    });
    plain = plain.map(point);
    versioned = versioned.map(point);
    versionChanges[index] = change;
  }

  const kept = new Map(versioned.map(({ object }) => [lineageOf(object), versionsKept(object)]));
  const outdated = [...lineages].flatMap(([key, versions]) =>
    versions.slice(0, Math.max(0, versions.length - (kept.get(key) ?? 0))),
  );
  const wanted = new Set(plain.map(({ object }) => kappKey(object)));
  const dropped = [...others].flatMap(([key, live]) => (wanted.has(key) ? [] : live));
  const plainChanges = await Promise.all(
    plain.map((manifest) => plainChange(manifest, others.get(kappKey(manifest.object)), rebaser)),
  );
  return [
    ...versionChanges,
    ...plainChanges.flat(),
    ...[...outdated, ...dropped].map((live) => ({ op: 'delete' as const, live })),
  ];
}

export async function compared(
  { object, source }: Manifest,
  live: KubeObject,
  rebaser: Rebaser,
): Promise<ComparedChange> {
  const { object: rebased, differs, lacksYtt } = await compareWithLive(withoutIdentity(live), object, rebaser);
  const input = without(withoutHistory(object), rebaser.config.excluded);
  return { op: differs ? 'update' : 'keep', input, source, live, rebased, lacksYtt };
}

async function versionChange(manifest: Manifest, last: KubeObject | undefined, rebaser: Rebaser): Promise<KappChange> {
  const change = last && (await compared(manifest, last, rebaser));
  if (!last || change?.op !== 'keep') return { op: 'create', input: manifest.object, source: manifest.source };
  return { ...change, input: withMetadata(change.input, { name: last.metadata.name }) };
}

async function plainChange(manifest: Manifest, live: KubeObject | undefined, rebaser: Rebaser): Promise<KappChange[]> {
  const { object, source } = manifest;
  if (annotationOf(object, 'noop') !== undefined) return [];
  if (annotationOf(object, 'exists') !== undefined) return live ? [] : [{ op: 'wait', input: object, source }];
  if (live) return [await compared(manifest, live, rebaser)];
  return [{ op: 'create', input: without(withoutHistory(object), rebaser.config.excluded), source }];
}
