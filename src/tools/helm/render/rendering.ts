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

interface RenderedObjects {
  readonly manifests: readonly Manifest[];
  readonly hooks: readonly Manifest[];
  /** From `crds/`, on an install. */
  readonly definitions: readonly Manifest[];
}

export interface Rendering extends RenderedObjects {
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
  const { command, session, baseline } = request;
  const exact = await request.firstDryRun;
  const record = exact?.record ?? (await describe(request, baseline));
  const traits = chartTraits(record, path.resolve(session.host.cwd, command.chart));
  const major = exact?.major ?? (await request.version()).major;
  const first = exact ? await objectsOfDryRun(exact, traits, request) : await fromTemplate(request, []);

  // A real install renders after it has created `crds/`, so its templates see those kinds.
  const coming = traits.readsCapabilities ? apiVersionsComing(first.definitions, await session.cluster.discover()) : [];
  const informed = coming.length > 0 ? await fromTemplate(request, coming) : first;
  const keys = ({ manifests }: RenderedObjects): string[] => manifests.map(({ object }) => keyOfObject(object));
  const isExact = exact !== undefined && equal(keys(informed), keys(first));
  const objects = isExact ? first : informed;

  const mayVary = traits.isRandom || traits.readsClock || valueOf(command.args, 'post-renderer') !== undefined;
  const isAsBefore = isExact && record.manifest === baseline?.manifest && record.hooks === baseline.hooks;
  const second = mayVary && !isAsBefore ? await renderAgain(request, { traits, isExact, coming }) : objects;
  return {
    ...objects,
    definitions: first.definitions,
    record,
    major,
    sizeProblems: exact?.sizeProblems ?? [],
    traits,
    hooksAgain: second.hooks,
    ...randomness(objects.manifests, second.manifests),
    unverified: isExact ? undefined : doubtAbout(traits, major, baseline),
  };
}

async function objectsOfDryRun(
  { record, template: output }: DryRun,
  traits: ChartTraits,
  request: RenderingRequest,
): Promise<RenderedObjects> {
  const { read, wantsCrds } = request;
  if (output !== undefined) return sorted(read(output, 'the rendered chart'));
  const objects = fromRecord(record, read);
  if (!wantsCrds) return objects;
  // A record holds the `crds/` of the chart itself, but not those of its subcharts.
  const definitions = traits.hasSubcharts
    ? (await fromTemplate(request, [])).definitions
    : ownDefinitions(record, read);
  return { ...objects, definitions };
}

function fromRecord({ manifest, hooks }: ReleaseRecord, read: ManifestReader): RenderedObjects {
  return { manifests: read(manifest, 'the rendered chart'), hooks: read(hooks, 'the rendered hooks'), definitions: [] };
}

async function fromTemplate(request: RenderingRequest, apiVersions: readonly string[]): Promise<RenderedObjects> {
  const { baseline, wantsCrds, read } = request;
  return sorted(read(await template(request, { baseline, apiVersions, includeCrds: wantsCrds }), 'the rendered chart'));
}

/** In the same way as the first time, so that only what is random differs. */
async function renderAgain(
  request: RenderingRequest,
  { traits, isExact, coming }: { traits: ChartTraits; isExact: boolean; coming: readonly string[] },
): Promise<RenderedObjects> {
  // `now` is usually printed to the second.
  if (traits.readsClock) await sleep(1000, undefined, { signal: request.session.host.signal });
  const second = isExact ? await dryRun(request) : undefined;
  return second ? fromRecord(second.record, request.read) : fromTemplate(request, coming);
}

function sorted(all: readonly Manifest[]): RenderedObjects {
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
