// The objects that a helm install or upgrade will work with, by whichever render is nearest to the real one.
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Discovery } from '../../../cluster/cluster.js';
import { valueOf } from '../../../flags/flags.js';
import { differences } from '../../../objects/differences.js';
import { equal, listAt, stringAt } from '../../../objects/json.js';
import type { Manifest } from '../../../objects/manifests.js';
import { keyOfObject, withNamespace, type KubeObject } from '../../../objects/object.js';
import { toPointer } from '../../../objects/path.js';
import { fromBase64 } from '../../../objects/text.js';
import type { Problem } from '../../../plan/types.js';
import { isHook, isInCrds, type ManifestReader } from '../manifest.js';
import type { ReleaseRecord } from '../record.js';
import { chartTraits, type ChartTraits } from './chart-traits.js';
import { describe, dryRun, template, type DryRun, type RenderRequest } from './render.js';

interface Objects {
  readonly manifests: readonly Manifest[];
  readonly hooks: readonly Manifest[];
  /** From `crds/`, on an install. */
  readonly definitions: readonly Manifest[];
}

export interface Rendering extends Objects {
  readonly record: ReleaseRecord;
  readonly major: number;
  readonly sizeProblems: readonly Problem[] | Promise<readonly Problem[]>;
  readonly traits: ChartTraits;
  /** Pointers to the values that another render draws anew. */
  randomIn(object: KubeObject): readonly string[];
  /** The hooks of another render, which differ where they are random. */
  readonly hooksAgain: readonly Manifest[];
  /** Another render gives other objects altogether. */
  readonly isErratic: boolean;
  /** Why the real render may differ. */
  readonly unverified: string | undefined;
}

export interface RenderingRequest extends RenderRequest {
  /** Started early, so that the cluster is read meanwhile. */
  readonly firstDryRun: Promise<DryRun | undefined>;
  readonly baseline: ReleaseRecord | undefined;
  readonly read: ManifestReader;
  /** Whether `crds/` will be applied. */
  readonly wantsCrds: boolean;
}

export async function rendering(request: RenderingRequest): Promise<Rendering> {
  const { command, session, baseline, read, wantsCrds } = request;
  const exact = await request.firstDryRun;
  const record = exact?.record ?? (await describe(request, baseline));
  const traits = chartTraits(record, path.resolve(session.host.cwd, command.chart));
  const major = exact?.major ?? (await request.version()).major;
  const fromRecord = ({ manifest, hooks }: ReleaseRecord): Objects => ({
    manifests: read(manifest, 'the rendered chart'),
    hooks: read(hooks, 'the rendered hooks'),
    definitions: [],
  });
  const fromTemplate = async (apiVersions: readonly string[]): Promise<Objects> =>
    sorted(read(await template(request, { baseline, apiVersions, includeCrds: wantsCrds }), 'the rendered chart'));

  const templated = exact
    ? exact.template
    : await template(request, { baseline, apiVersions: [], includeCrds: wantsCrds });
  const first = templated === undefined ? fromRecord(record) : sorted(read(templated, 'the rendered chart'));
  // A record holds the `crds/` of the chart itself, but not those of its subcharts.
  const definitions =
    !wantsCrds || templated !== undefined
      ? first.definitions
      : traits.hasSubcharts
        ? (await fromTemplate([])).definitions
        : ownDefinitions(record, read);

  // A real install renders after it has created `crds/`, so its templates see those kinds.
  const coming = traits.readsCapabilities ? apiVersionsComing(definitions, await session.cluster.discover()) : [];
  const informed = coming.length > 0 ? await fromTemplate(coming) : undefined;
  const keys = ({ manifests }: Objects): string[] => manifests.map(({ object }) => keyOfObject(object));
  const isExact = exact !== undefined && (!informed || equal(keys(informed), keys(first)));
  const objects = isExact ? first : (informed ?? first);

  const again = async (): Promise<Objects> => {
    // `now` is usually printed to the second.
    if (traits.readsClock) await sleep(1000, undefined, { signal: session.host.signal });
    const second = isExact ? await dryRun(request) : undefined;
    return second ? fromRecord(second.record) : fromTemplate(coming);
  };
  const mayVary = traits.isRandom || traits.readsClock || valueOf(command.args, 'post-renderer') !== undefined;
  const isAsBefore = isExact && record.manifest === baseline?.manifest && record.hooks === baseline.hooks;
  const second = mayVary && !isAsBefore ? await again() : objects;
  return {
    ...objects,
    definitions,
    record,
    major,
    sizeProblems: exact?.sizeProblems ?? [],
    traits,
    hooksAgain: second.hooks,
    ...randomness(objects.manifests, second.manifests),
    unverified: isExact ? undefined : doubtAbout(traits, major, baseline),
  };
}

function sorted(all: readonly Manifest[]): Objects {
  const definitions = all.filter(({ source }) => isInCrds(source));
  const templated = all.filter(({ source }) => !isInCrds(source));
  return { definitions, hooks: templated.filter(isHook), manifests: templated.filter((manifest) => !isHook(manifest)) };
}

export function definitionFiles({ chart }: ReleaseRecord): ReleaseRecord['chart']['files'] {
  return chart.files.filter(({ name }) => /^crds\/.*\.(ya?ml|json)$/i.test(name));
}

function ownDefinitions(record: ReleaseRecord, read: ManifestReader): Manifest[] {
  return definitionFiles(record).flatMap(({ name, data }) => {
    const source = `${record.chart.name}/${name}`;
    return read(fromBase64(data), source).map(({ object }) => ({ object, source }));
  });
}

function apiVersionsComing(definitions: readonly Manifest[], discovery: Discovery): string[] {
  return definitions.flatMap(({ object }) =>
    listAt(object, 'spec', 'versions').flatMap((version) => {
      const apiVersion = `${stringAt(object, 'spec', 'group')}/${stringAt(version, 'name')}`;
      const kind = stringAt(object, 'spec', 'names', 'kind') ?? '';
      return discovery.find({ apiVersion, kind }) ? [] : [apiVersion, `${apiVersion}/${kind}`];
    }),
  );
}

function randomness(
  first: readonly Manifest[],
  second: readonly Manifest[],
): Pick<Rendering, 'randomIn' | 'isErratic'> {
  const byKey = new Map(second.map(({ object }) => [keyOfObject(object), object]));
  const isErratic = first.length !== second.length;
  const entries = first.map(({ object }, index) => {
    // An object with a random name is known by its place.
    const twin = byKey.get(keyOfObject(object)) ?? (isErratic ? object : second[index]?.object);
    const pointers = differences(object, twin).flatMap(({ beforeKeys }) =>
      beforeKeys?.length ? [toPointer(beforeKeys)] : [],
    );
    return [keyOfObject(object), pointers] as const;
  });
  const random = new Map(entries);
  // By the time it is asked about, an object has had its namespace filled in.
  const randomIn = (object: KubeObject): readonly string[] =>
    random.get(keyOfObject(object)) ?? random.get(keyOfObject(withNamespace(object, undefined))) ?? [];
  return { randomIn, isErratic };
}

function doubtAbout(
  { looksUp, readsRevision }: ChartTraits,
  major: number,
  baseline: ReleaseRecord | undefined,
): string | undefined {
  if (looksUp && major > 3) return 'Helm refused a dry run, and its other way to render leaves lookup empty';
  return readsRevision && baseline
    ? 'Helm refused a dry run, and its other way to render takes the revision for 1'
    : undefined;
}
