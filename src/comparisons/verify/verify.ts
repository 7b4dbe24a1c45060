// After a deploy: is each cluster as the plan said?
import type { OpenedCluster } from '../../cluster/cluster.js';
import { contextNames, loadKubeconfig } from '../../cluster/kubeconfig.js';
import type { Trust } from '../../fleet/access.js';
import type { Host } from '../../host/host.js';
import { KplanError } from '../../objects/errors.js';
import { joinComparisons, targetsOf, type TargetWithMode } from '../../plan/join.js';
import type { Plan } from '../../plan/types.js';
import type { PlanOptions } from '../../planner/options.js';
import { assemblePlan } from '../../planner/plan.js';
import { examineClusters, unexamined, type ClusterChoice, type Examined } from '../clusters.js';
import { refuseReport, wrongPlan } from '../deploy-plan.js';
import { NOTHING_FOUND } from '../findings.js';
import { anotherCluster, isSameCluster } from '../identity.js';
import { verifyFleet } from './fleet.js';
import { verifyTarget } from './target.js';

interface VerifyRequest extends ClusterChoice {
  readonly plan: Plan;
  /** For the kubeconfigs of a fleet's members. */
  readonly trust: Trust;
}

export async function verifyPlan(request: VerifyRequest, options: PlanOptions, host: Host): Promise<Plan> {
  const targets = verifiableTargets(request.plan);
  // With --contexts, a fleet's members are reached by those, and not through a management cluster.
  const members = request.contexts ? [] : targets.filter(({ profile }) => profile !== undefined);
  const others = targets.filter((target) => !members.includes(target));
  const found = [
    ...(members.length > 0 ? await verifyFleet(members, request, options, host) : []),
    ...(others.length > 0 ? await verifyContexts(others, request, options, host) : []),
  ];
  const seen = new Set(found.map(({ target }) => target.cluster));
  const left = new Set(targets.map(({ cluster }) => cluster).filter((cluster) => !seen.has(cluster)));
  const waits = request.plan.targets.some(({ waitsForSync }) => waitsForSync);
  const reservations = [
    ...[...left].map((cluster) => `the plan covers ${cluster} too, which was not looked at`),
    ...(waits ? ['what waits for a sync was not looked at'] : []),
  ];
  return {
    ...assemblePlan(
      found.map(({ target }) => target),
      { ...options, mode: request.plan.mode, rules: undefined },
    ),
    comparison: joinComparisons('verify', [...found, { ...NOTHING_FOUND, reservations }]),
  };
}

function verifiableTargets(plan: Plan): TargetWithMode[] {
  const targets = targetsOf(plan).filter(({ placeholder, waitsForSync }) => !placeholder && !waitsForSync);
  refuseReport(plan);
  if (targets.some(({ cluster, identity, mode }) => cluster === null && !identity && mode === 'source')) {
    throw wrongPlan('the plan compares files, and says nothing about a cluster');
  }
  return targets;
}

async function verifyContexts(
  targets: readonly TargetWithMode[],
  request: VerifyRequest,
  options: PlanOptions,
  host: Host,
): Promise<Examined[]> {
  const planned = [...new Set(targets.map(({ cluster }) => cluster))];
  const choice = await choiceFor(planned, request, host);
  const strangers: KplanError[] = [];
  const found = await examineClusters(choice, host, async (opened, own) => {
    const { mine, refusal } = await targetsOn(opened, targets, !choice.contexts && planned.length === 1);
    if (mine.length === 0) strangers.push(refusal);
    const isNamed = planned.includes(opened.cluster.context);
    if (mine.length === 0 && isNamed && choice.contexts) {
      return [unexamined({ cluster: opened.cluster.context }, refusal)];
    }
    return Promise.all(mine.map((target) => verifyTarget(target, { ...opened, host: own }, options)));
  });
  const [stranger] = strangers;
  if (found.length === 0 && stranger) throw stranger;
  return found;
}

/** Unless told otherwise: the contexts that the plan names. A plan of one cluster falls back on the current one. */
async function choiceFor(
  planned: readonly (string | null)[],
  choice: ClusterChoice,
  host: Host,
): Promise<ClusterChoice> {
  if (choice.contexts || choice.connection.context) return choice;
  const known = contextNames(await loadKubeconfig(choice.connection, host));
  const contexts = known.filter((name) => planned.includes(name));
  const lacking = planned.find((name) => name === null || !contexts.includes(name));
  if (planned.length === 1) return { ...choice, connection: { ...choice.connection, context: contexts[0] } };
  if (lacking === undefined) return { ...choice, contexts };
  throw new KplanError('unknown-context', `the plan covers ${lacking}, and the kubeconfig has no such context`, {
    hint: 'Name the contexts that lead to its clusters with --contexts.',
  });
}

/** Several contexts may lead to one cluster, so those of the same name come first. */
async function targetsOn(
  { cluster }: OpenedCluster,
  targets: readonly TargetWithMode[],
  isTheOnlyOne: boolean,
): Promise<{ readonly mine: TargetWithMode[]; readonly refusal: KplanError }> {
  // A cluster that is out of reach must not pass for another one.
  const [identity] = await Promise.all([cluster.identify(), cluster.discover()]);
  const here = { cluster: cluster.context, identity, changes: [] };
  const fitting = targets.filter((target) => {
    const isKnown = target.identity?.uid !== undefined && identity.uid !== undefined;
    const isSame = isSameCluster(target, here);
    // Without both uids, another address proves nothing. The objects' own uids are compared later.
    return isKnown ? isSame : isSame || isTheOnlyOne || target.cluster === cluster.context;
  });
  const namesakes = fitting.filter((target) => target.cluster === cluster.context);
  return { mine: namesakes.length > 0 ? namesakes : fitting, refusal: anotherCluster(targets, here) };
}
