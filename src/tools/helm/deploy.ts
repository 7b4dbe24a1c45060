// helm install and helm upgrade.
import { isOn, type GivenFlag } from '../../flags/flags.js';
import { blocked } from '../../intent/join.js';
import { distinct } from '../../intent/resolve.js';
import type { Intent, Step } from '../../intent/step.js';
import type { Session } from '../../intent/tool.js';
import { equal } from '../../objects/json.js';
import { problemOf } from '../../plan/problems.js';
import type { Problem, Release } from '../../plan/types.js';
import type { Deploy } from './command.js';
import { foreignDeletions, isPlainInstall, updateSteps, type ReleaseUpdate } from './decide.js';
import { readHistory, storageType, type History } from './history.js';
import { hookSteps } from './hooks.js';
import { methodOf, type Embedding } from './method.js';
import { withSchemas } from './observe.js';
import { namespaceObject, reconciled, recordStep, setUpStep } from './phases.js';
import { flagProblems, historyProblems, ownershipProblems } from './preflight.js';
import { releaseState } from './record.js';
import { deployedKeys, releaseReader } from './release-reader.js';
import { quickRender } from './render/quick-render.js';
import { dryRun } from './render/render.js';
import { rendering } from './render/rendering.js';
import { renderWarnings } from './render/warnings.js';
import { helmVersion, type HelmVersion } from './run.js';
import { secretsBehind, storedRevision } from './secrets.js';
import { isServed, kindProblems } from './served-kinds.js';

const NO_HISTORY: History = { revisions: [], last: undefined, baseline: undefined };

export async function deployIntent(
  command: Deploy,
  flags: readonly GivenFlag[],
  session: Session,
  embedding?: Embedding,
): Promise<Intent> {
  const { cluster, host } = session;
  const { args } = command;
  const { namespace } = cluster;
  host.progress({ activity: `Rendering ${command.release ?? 'the chart'}` });
  let version: Promise<HelmVersion> | undefined;
  const request = { command, flags, session, version: () => (version ??= helmVersion(host)) };
  const quick = quickRender(request);
  const slow = quick ? undefined : dryRun(request);
  // The cluster is read while helm works. Its errors are the clearer ones, so they come first.
  (quick ?? slow)?.catch(() => {});
  const [reader, history] = await Promise.all([
    releaseReader(session, args),
    command.release ? readHistory({ name: command.release, namespace }, cluster, host.env) : NO_HISTORY,
  ]);
  const baseline = command.verb === 'upgrade' ? await history.baseline?.read() : undefined;
  const wantsCrds = (!baseline || embedding?.upgradeCrds === true) && !isOn(args, 'skip-crds');
  const firstDryRun = Promise.resolve(slow ?? (await quick)?.(baseline, wantsCrds));
  firstDryRun.catch(() => {});
  const stored = baseline ? [storedRevision(baseline, reader.read)] : [];
  const previous = await reader.observe(
    baseline ? reader.read(baseline.manifest, `revision ${baseline.revision} of ${baseline.name}`) : [],
  );

  const rendered = await rendering({
    ...request,
    firstDryRun,
    baseline,
    read: reader.read,
    wantsCrds,
  });
  const { record, major } = rendered;
  const definitions = [...(embedding?.definitions ?? []), ...rendered.definitions];
  const release = { name: record.name, namespace };
  const operation = baseline ? 'upgrade' : 'install';
  const auto = !baseline || (await history.last?.read())?.serverSide === true;
  const method = methodOf(args, { release, major, auto, migrates: !baseline?.serverSide }, embedding);

  host.progress({ activity: `Reading the objects of ${release.name}` });
  const manifests = (await embedding?.postRender?.(rendered.manifests)) ?? rendered.manifests;
  const recordedHooks = stored.flatMap(({ hooks }) => hooks);
  const createsNamespace = !baseline && isOn(args, 'create-namespace');
  const [observed, hooks, crds, namespaces, tooLarge, secrets] = await Promise.all([
    reader.observe(manifests, definitions).then((items) => (method.serverSide ? items : withSchemas(items, cluster))),
    reader.observeHooks(
      { recorded: recordedHooks, rendered: rendered.hooks, renderedAgain: rendered.hooksAgain },
      [`pre-${operation}`, `post-${operation}`],
      definitions,
    ),
    reader.observe(rendered.definitions),
    reader.observe(createsNamespace ? [{ object: namespaceObject(namespace), source: '--create-namespace' }] : []),
    rendered.sizeProblems,
    secretsBehind([rendered, ...stored], session),
  ]);
  const all = observed.map((item) => ({ ...item, random: rendered.randomIn(item.object) }));
  const takesOwnership = isOn(args, 'take-ownership');
  const createsAll = !baseline && !method.serverSide && all.every(({ live }) => !live);
  const { objects: desired, problems: duplicates } = distinct(all, { createsAll });
  const deployed = deployedKeys(baseline, baseline && (await history.last?.read()), reader);
  const update: ReleaseUpdate = {
    method,
    operation,
    previous: distinct(previous).objects,
    desired,
    takesOwnership,
    deployed,
  };

  // Each of these stops Helm at a later point than the one before.
  const refusals = historyProblems(command, release.name, history);
  const unfit = [...refusals, ...kindProblems(previous, desired, definitions), ...ownershipProblems(update)];
  const unstored = [...unfit, ...tooLarge];
  const unwritten = [...unstored, ...flagProblems(update)];
  const revision = (history.last?.number ?? 0) + 1;
  const hooksOn = (event: string): Step[] =>
    hookSteps(hooks, event, method, (hook) =>
      isServed(hook, [...definitions, ...hooks, ...(event.startsWith('post') ? desired : [])]),
    );
  const written = updateSteps(update).map((step): Step => ({
    ...step,
    unverified: step.desired ? rendered.unverified : undefined,
    ...(isUndone(step, command, update) && { undoneOnFailure: true }),
  }));
  const [setUp, objects] = reconciled(
    namespaces.map((item) => setUpStep(item, 'namespace', method)),
    written,
  );
  const steps = [
    ...blocked(
      distinct(crds).objects.map((item) => setUpStep(item, 'definition', method)),
      refusals,
    ),
    ...blocked(setUp, unfit),
    ...blocked([recordStep(storageType(host.env), revision, method), ...hooksOn(`pre-${operation}`)], unstored),
    ...blocked([...objects, ...hooksOn(`post-${operation}`)], unwritten),
  ];

  const planned: Release = {
    ...release,
    action: operation,
    before: baseline ? releaseState(baseline) : null,
    after: { ...releaseState(record), revision },
    applyMethod: method.serverSide ? 'server-side' : 'client-side',
  };
  return {
    steps,
    releases: [planned],
    problems: [
      ...unwritten,
      ...duplicates,
      ...foreignDeletions(objects),
      ...renderWarnings(rendered, baseline, objects),
    ],
    hookManifests: { recorded: recordedHooks, rendered: rendered.hooks },
    ifFailing: aftermath(command, operation),
    secrets,
  };
}

function rollsBack({ args }: Deploy): boolean {
  return isOn(args, 'atomic') || isOn(args, 'rollback-on-failure');
}

/** A rollback puts the old manifest back. What the command merely repaired stays repaired. */
function isUndone({ previous, desired, live }: Step, command: Deploy, update: ReleaseUpdate): boolean {
  const cleansUp = isOn(command.args, 'cleanup-on-fail') && !isPlainInstall(update);
  return rollsBack(command) ? !equal(previous, desired) : cleansUp && !live;
}

function aftermath(command: Deploy, operation: 'install' | 'upgrade'): Problem[] {
  if (!rollsBack(command)) return [];
  const undoing = operation === 'install' ? 'uninstall the release again' : 'roll back to the last good revision';
  const hint = 'The changes marked as rolled back are live until then, and a rollback can fail too.';
  return [problemOf('rollback-follows', `a rollback follows the failure: Helm will ${undoing}`, { hint })];
}
