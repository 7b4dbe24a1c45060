// Renders the chart of an install or an upgrade, and reads all that Helm would read.
import { setTimeout as sleep } from 'node:timers/promises';
import { isOn, type Arguments } from '../../flags/flags.js';
import type { Host } from '../../host/host.js';
import { listFaults } from '../../intent/list-validation.js';
import { duplicateWarnings, twinsAmong } from '../../intent/resolve.js';
import type { Session } from '../../intent/tool.js';
import type { Manifest } from '../../objects/manifests.js';
import type { Problem } from '../../plan/types.js';
import type { Deploy } from './command.js';
import type { ReleaseUpdate } from './decide.js';
import { observeFallback, secretsOfFallback, type Fallback } from './fallback.js';
import { headStartFor } from './head-start.js';
import { historyIn, type History } from './history.js';
import type { ObservedHook } from './hooks.js';
import type { ReleaseName, RenderedObjects } from './manifest.js';
import { methodOf, type Embedding } from './method.js';
import { withSchemas, type ReleaseObject } from './observe.js';
import { storedManifests } from './record.js';
import { deployedKeys, releaseReader } from './release-reader.js';
import { randomness } from './render/randomness.js';
import type { Rendering } from './render/rendering.js';
import type { StoredRelease } from './render/request.js';
import { rendering } from './render/sharing.js';
import { secretsBehind, secretsInside, storedRevision } from './secrets.js';
import { helmVersion, writesOverStrays } from './version.js';

const NO_HISTORY: History = { revisions: [], last: undefined, baseline: undefined };

/** In characters. */
const SLOW_TO_PARSE = 1_000_000;
/** Once it has the release, helm asks the window a few things in a row. Each would wait for a whole document's parse. */
const HELM_FIRST_MS = 40;

/** The release as it is, and the chart as it renders. */
interface RenderedRelease extends StoredRelease {
  /** The baseline's objects. */
  readonly previous: readonly ReleaseObject[];
  readonly recordedHooks: readonly Manifest[];
  /** Those that may have reached the objects, beyond the release's own Secrets. */
  readonly secrets: readonly string[];
  readonly rendered: Rendering;
}

export interface ObservedDeploy extends RenderedRelease {
  readonly update: ReleaseUpdate & { readonly operation: 'install' | 'upgrade' };
  /** Those that run for this operation. */
  readonly hooks: readonly ObservedHook[];
  /** Every CRD that will be there before the release's objects are written. */
  readonly definitions: readonly Manifest[];
  /** What `crds/` and `--create-namespace` see to first. */
  readonly crds: readonly ReleaseObject[];
  readonly namespaces: readonly ReleaseObject[];
  readonly duplicates: readonly Problem[];
  readonly listProblems: readonly Problem[];
  readonly sizeProblems: readonly Problem[];
  readonly fallback: Fallback | undefined;
  readonly embedding: Embedding | undefined;
  /** Another render gives other objects altogether. */
  readonly isErratic: boolean;
}

/** It takes the first render for the only one. See `withSecondRender`. */
export async function observeDeploy(
  command: Deploy,
  session: Session,
  embedding: Embedding | undefined,
): Promise<ObservedDeploy> {
  const { cluster, host } = session;
  const { args } = command;
  const renderedRelease = await renderRelease(command, session, embedding);
  const { reader, history, baseline, previous, recordedHooks, rendered } = renderedRelease;
  const release = { name: rendered.record.name, namespace: cluster.namespace };
  const operation = baseline ? 'upgrade' : 'install';
  const last = baseline && (await history.last?.read());
  const auto = !baseline || last?.serverSide === true;
  const facts = { release, storageNamespace: session.storageNamespace, major: rendered.major, auto };
  const method = methodOf(args, { ...facts, migrates: !baseline?.serverSide }, embedding);

  host.progress({ activity: `Reading the objects of ${release.name}` });
  const definitions = [...(session.definitions ?? []), ...rendered.definitions];
  const { manifests, hooks: renderedHooks } = await postRendered(rendered, embedding);
  const hookRenders = { recorded: recordedHooks, rendered: renderedHooks };
  const [observed, hooks, crds, namespaces, sizeProblems, fallback] = await Promise.all([
    reader.observe(manifests, definitions).then((items) => (method.serverSide ? items : withSchemas(items, cluster))),
    reader.observeHooks(hookRenders, eventsOf(operation), definitions),
    reader.observe(embedding?.markDefinitions?.(rendered.definitions) ?? rendered.definitions),
    reader.observe(operation === 'install' ? namespacesToCreate(args, release) : []),
    rendered.sizeProblems,
    observeFallback(
      args,
      embedding?.undoesByUninstall ? { ...renderedRelease, baseline: undefined } : renderedRelease,
      renderedHooks,
    ),
  ]);

  const createsAll = operation === 'install' && !method.serverSide && observed.every(({ live }) => !live);
  const refusesStrays = !embedding && (await refusesTwins([...observed, ...hooks, ...namespaces, ...crds], host));
  const validated = isOn(args, 'disable-openapi-validation') ? [] : observed;
  const update = {
    method,
    operation,
    previous,
    desired: observed,
    refusesStrays,
    takesOwnership: isOn(args, 'take-ownership'),
    deployed: deployedKeys(baseline, last, reader),
  } as const;
  return {
    ...renderedRelease,
    update,
    hooks,
    definitions,
    crds,
    namespaces,
    duplicates: createsAll ? [] : duplicateWarnings(observed),
    listProblems: [...(await listFaults(validated, cluster)).values()],
    sizeProblems,
    fallback,
    embedding,
    secrets: [...renderedRelease.secrets, ...(await secretsOfFallback(fallback, renderedRelease, session))],
    isErratic: false,
  };
}

/** Helm's version matters here only where one step meets what another has created, so it is asked for only then. */
async function refusesTwins(items: readonly ReleaseObject[], host: Host): Promise<boolean> {
  return twinsAmong(items).length > 0 && !writesOverStrays(await helmVersion(host));
}

/** The same, with the values that a second render drew anew marked as random. */
export async function withSecondRender(found: ObservedDeploy, second: RenderedObjects): Promise<ObservedDeploy> {
  const { reader, rendered, update, recordedHooks, definitions, embedding } = found;
  const { randomIn, isErratic } = randomness(rendered.manifests, second.manifests);
  const desired = update.desired.map((item) => ({ ...item, random: randomIn(item.object) }));
  const [one, other] = await Promise.all([postRendered(rendered, embedding), postRendered(second, embedding)]);
  const hookRenders = { recorded: recordedHooks, rendered: one.hooks, renderedAgain: other.hooks };
  const hooks = await reader.observeHooks(hookRenders, eventsOf(update.operation), definitions);
  return { ...found, update: { ...update, desired }, hooks, isErratic };
}

async function postRendered(objects: RenderedObjects, embedding: Embedding | undefined): Promise<RenderedObjects> {
  return embedding?.postRender?.(objects) ?? objects;
}

function eventsOf(operation: 'install' | 'upgrade'): string[] {
  return [`pre-${operation}`, `post-${operation}`];
}

/** The cluster is read while helm works. Its errors are the clearer ones, so helm's are awaited last. */
async function renderRelease(
  command: Deploy,
  session: Session,
  embedding: Embedding | undefined,
): Promise<RenderedRelease> {
  session.host.progress({ activity: `Rendering ${command.release ?? 'the chart'}` });
  const reading = readRelease(command, session);
  const request = { command, session, embedding, stored: reading };
  const previousSoon = reading.then(previousObjects);
  const renderingSoon = rendering({ ...request, giveHeadStart: headStartFor(request, previousSoon) });
  for (const pending of [previousSoon, renderingSoon]) pending.catch(() => {});
  const stored = await reading;
  const { reader, baseline } = stored;
  const revisions = baseline ? [storedRevision(baseline, reader.read)] : [];
  const [previous, behind] = await Promise.all([previousSoon, secretsBehind(revisions, session)]);
  const rendered = await renderingSoon;
  const secrets = [...behind, ...secretsInside(rendered), ...rendered.secrets];
  return { ...stored, previous, recordedHooks: revisions.flatMap(({ hooks }) => hooks), secrets, rendered };
}

async function previousObjects({ reader, baseline }: StoredRelease): Promise<ReleaseObject[]> {
  if (!baseline) return [];
  if (baseline.manifest.length > SLOW_TO_PARSE) await sleep(HELM_FIRST_MS);
  return reader.observe(await storedManifests(baseline, reader.readGradually));
}

async function readRelease({ verb, args, release: name }: Deploy, session: Session): Promise<StoredRelease> {
  const readRecords = async (): Promise<Pick<StoredRelease, 'history' | 'baseline'>> => {
    if (name === undefined || session.isReleaseGone) return { history: NO_HISTORY, baseline: undefined };
    const needsBaseline = verb === 'upgrade';
    const history = await historyIn(name, session, { needsBaseline });
    return { history, baseline: needsBaseline ? await history.baseline?.read() : undefined };
  };
  const [reader, records] = await Promise.all([releaseReader(session, args), readRecords()]);
  return { reader, ...records };
}

function namespacesToCreate(args: Arguments, { namespace: name }: ReleaseName): Manifest[] {
  const object = { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { name } } };
  return isOn(args, 'create-namespace') ? [{ object, source: '--create-namespace' }] : [];
}
