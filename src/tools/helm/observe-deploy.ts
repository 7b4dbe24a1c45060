// Renders the chart of an install or an upgrade, and reads all that Helm would read.
import { isOn, type Arguments, type GivenFlag } from '../../flags/flags.js';
import { distinct } from '../../intent/resolve.js';
import type { Session } from '../../intent/tool.js';
import type { Manifest } from '../../objects/manifests.js';
import type { Problem } from '../../plan/types.js';
import type { Deploy } from './command.js';
import type { ReleaseUpdate } from './decide.js';
import { readHistory, type History } from './history.js';
import type { ObservedHook } from './hooks.js';
import type { ReleaseName } from './manifest.js';
import { methodOf, type Embedding } from './method.js';
import { withSchemas, type ReleaseObject } from './observe.js';
import { storedManifests, type ReleaseRecord } from './record.js';
import { deployedKeys, releaseReader, type ReleaseReader } from './release-reader.js';
import { quickRender } from './render/quick-render.js';
import { dryRun } from './render/render.js';
import { rendering, type Rendering } from './render/rendering.js';
import { helmVersion, type HelmVersion } from './run.js';
import { secretsBehind, storedRevision, type RevisionContents } from './secrets.js';

const NO_HISTORY: History = { revisions: [], last: undefined, baseline: undefined };

/** The release as it is, and the chart as it renders. */
interface RenderedRelease {
  readonly reader: ReleaseReader;
  readonly history: History;
  /** The revision that an upgrade starts from. Without one, this is an install. */
  readonly baseline: ReleaseRecord | undefined;
  /** Its hooks and traits, where there is one. */
  readonly stored: readonly RevisionContents[];
  /** Its objects. */
  readonly previous: readonly ReleaseObject[];
  readonly rendered: Rendering;
}

export interface ObservedDeploy extends RenderedRelease {
  readonly update: ReleaseUpdate & { readonly operation: 'install' | 'upgrade' };
  /** Those that run for this operation. */
  readonly hooks: readonly ObservedHook[];
  readonly recordedHooks: readonly Manifest[];
  /** Every CRD that will be there before the release's objects are written. */
  readonly definitions: readonly Manifest[];
  /** What `crds/` and `--create-namespace` see to first. */
  readonly crds: readonly ReleaseObject[];
  readonly namespaces: readonly ReleaseObject[];
  readonly duplicates: readonly Problem[];
  readonly sizeProblems: readonly Problem[];
  readonly secrets: readonly string[];
}

export async function observeDeploy(
  command: Deploy,
  flags: readonly GivenFlag[],
  session: Session,
  embedding: Embedding | undefined,
): Promise<ObservedDeploy> {
  const { cluster, host } = session;
  const { args } = command;
  const renderedRelease = await renderRelease(command, flags, session, embedding);
  const { reader, history, baseline, stored, previous, rendered } = renderedRelease;
  const release = { name: rendered.record.name, namespace: cluster.namespace };
  const operation = baseline ? 'upgrade' : 'install';
  const last = baseline && (await history.last?.read());
  const auto = !baseline || last?.serverSide === true;
  const method = methodOf(args, { release, major: rendered.major, auto, migrates: !baseline?.serverSide }, embedding);

  host.progress({ activity: `Reading the objects of ${release.name}` });
  const definitions = [...(embedding?.definitions ?? []), ...rendered.definitions];
  const manifests = (await embedding?.postRender?.(rendered.manifests)) ?? rendered.manifests;
  const recordedHooks = stored.flatMap(({ hooks }) => hooks);
  const hookRenders = { recorded: recordedHooks, rendered: rendered.hooks, renderedAgain: rendered.hooksAgain };
  const [observed, hooks, crds, namespaces, sizeProblems, secrets] = await Promise.all([
    reader.observe(manifests, definitions).then((items) => (method.serverSide ? items : withSchemas(items, cluster))),
    reader.observeHooks(hookRenders, [`pre-${operation}`, `post-${operation}`], definitions),
    reader.observe(rendered.definitions),
    reader.observe(operation === 'install' ? namespacesToCreate(args, release) : []),
    rendered.sizeProblems,
    secretsBehind([rendered, ...stored], session),
  ]);

  const all = observed.map((item) => ({ ...item, random: rendered.randomIn(item.object) }));
  const createsAll = operation === 'install' && !method.serverSide && all.every(({ live }) => !live);
  const { objects: desired, problems: duplicates } = distinct(all, { createsAll });
  const update = {
    method,
    operation,
    previous: distinct(previous).objects,
    desired,
    takesOwnership: isOn(args, 'take-ownership'),
    deployed: deployedKeys(baseline, last, reader),
  } as const;
  return {
    ...renderedRelease,
    update,
    hooks,
    recordedHooks,
    definitions,
    crds,
    namespaces,
    duplicates,
    sizeProblems,
    secrets,
  };
}

/** The cluster is read while helm works. Its errors are the clearer ones, so helm's are awaited last. */
async function renderRelease(
  command: Deploy,
  flags: readonly GivenFlag[],
  session: Session,
  embedding: Embedding | undefined,
): Promise<RenderedRelease> {
  const { cluster, host } = session;
  const { args, release: name } = command;
  host.progress({ activity: `Rendering ${name ?? 'the chart'}` });
  let version: Promise<HelmVersion> | undefined;
  const request = { command, flags, session, version: () => (version ??= helmVersion(host)) };
  const quick = quickRender(request);
  const slow = quick ? undefined : dryRun(request);
  (quick ?? slow)?.catch(() => {});

  const [reader, history] = await Promise.all([
    releaseReader(session, args),
    name ? readHistory({ name, namespace: cluster.namespace }, cluster, host.env) : NO_HISTORY,
  ]);
  const baseline = command.verb === 'upgrade' ? await history.baseline?.read() : undefined;
  const wantsCrds = (!baseline || embedding?.upgradeCrds === true) && !isOn(args, 'skip-crds');
  const firstDryRun = Promise.resolve(slow ?? (await quick)?.(baseline, wantsCrds));
  firstDryRun.catch(() => {});
  const stored = baseline ? [storedRevision(baseline, reader.read)] : [];
  const previous = await reader.observe(baseline ? storedManifests(baseline, reader.read) : []);
  const rendered = await rendering({ ...request, firstDryRun, baseline, read: reader.read, wantsCrds });
  return { reader, history, baseline, stored, previous, rendered };
}

function namespacesToCreate(args: Arguments, { namespace: name }: ReleaseName): Manifest[] {
  const object = { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { name } } };
  return isOn(args, 'create-namespace') ? [{ object, source: '--create-namespace' }] : [];
}
