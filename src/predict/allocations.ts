// Node ports and cluster IPs: each has one holder at a time. A dry run knows only today's, and checks no cluster IP.
import type { DryRunResult, Status } from '../cluster/cluster.js';
import { SERVICES } from '../cluster/well-known.js';
import { isSent, type Step } from '../intent/step.js';
import { firstOfEach } from '../objects/grouping.js';
import { getIn, listAt, removeIn, setIn, type Json, type Place } from '../objects/json.js';
import { describeRef, groupKindOf, keyOf, keyOfObject, refOf, type KubeObject } from '../objects/object.js';
import { UNKNOWN } from '../plan/placeholders.js';
import { problemOf } from '../plan/problems.js';
import type { Problem } from '../plan/types.js';
import { asRecreation } from './answers.js';
import type { StepContext } from './context.js';
import { isRefused, withProblems, type Judged } from './prediction.js';
import type { Sendable } from './requests.js';
import { withoutPicked } from './unknown.js';
import type { View } from './view.js';
import { lasting, type Written } from './written.js';

interface Allocation {
  readonly noun: string;
  readonly keys: Place;
  readonly value: Json;
}

const NODE_PORT = 'node port';
const CLUSTER_IP = 'cluster IP';

function allocationsIn(service: KubeObject | null): Allocation[] {
  if (!service || groupKindOf(service) !== 'Service') return [];
  const inList = (field: string, ...below: readonly string[]): Place[] =>
    listAt(service, 'spec', field).map((_, index) => ['spec', field, index, ...below]);
  const places = [
    ...[...inList('ports', 'nodePort'), ['spec', 'healthCheckNodePort']].map((keys) => ({ noun: NODE_PORT, keys })),
    ...[['spec', 'clusterIP'], ...inList('clusterIPs')].map((keys) => ({ noun: CLUSTER_IP, keys })),
  ];
  return places.flatMap((place) => {
    const value = getIn(service, place.keys);
    return value && value !== 'None' && value !== UNKNOWN ? [{ ...place, value }] : [];
  });
}

function holds(service: KubeObject | null, { value }: Allocation): boolean {
  return allocationsIn(service).some((held) => held.value === value);
}

/** What a dry run picked is not what the real run will. */
function willHold({ object, unknown }: Written, allocation: Allocation): boolean {
  return holds(object && withoutPicked(object, unknown), allocation);
}

/** The node ports that the step asks for, which are taken now and will be free by then. `going` is deleted first. */
async function freedPorts(step: Step, view: View, going: KubeObject | null): Promise<Allocation[]> {
  const asked = allocationsIn(step.submitted).filter(({ noun }) => noun === NODE_PORT);
  if (asked.length === 0) return [];
  const services = await view.changed('Service');
  const isGivenUp = (port: Allocation): boolean =>
    services.some((one) => holds(one.stored, port) && !willHold(one, port));
  return asked.filter((port) => holds(going, port) || isGivenUp(port));
}

export async function asksForFreedPort(step: Step, { message }: Status, view: View): Promise<boolean> {
  return message.includes('already allocated') && (await freedPorts(step, view, null)).length > 0;
}

/** Dry-runs the step's whole object without those ports, and puts them back into the answer. */
export async function withFreedPorts(
  step: Sendable,
  { view }: StepContext,
  dryRun: (step: Sendable) => Promise<DryRunResult>,
  going: KubeObject | null = null,
): Promise<DryRunResult> {
  const freed = await freedPorts(step, view, going);
  const submitted = freed.reduce((object, { keys }) => removeIn(object, keys), step.submitted);
  const result = await dryRun({ ...step, submitted });
  if (!result.accepted) return result;
  return { ...result, object: freed.reduce((object, { keys, value }) => setIn(object, keys, value), result.object) };
}

/** Refuses a Service that asks for what another will hold by then. */
export async function withAllocations(judged: Judged, context: StepContext): Promise<Judged> {
  const { step } = judged;
  if (!isSent(step) || isRefused(judged)) return judged;
  const asked = firstOfEach(allocationsIn(step.submitted), ({ value }) => value).filter(
    (one) => !holds(step.live, one),
  );
  const problems = await Promise.all(asked.map((allocation) => clashOver(allocation, judged, context)));
  const verdict = withProblems(judged, problems.flat());
  return judged.recreated ? asRecreation(step, verdict) : verdict;
}

async function clashOver(allocation: Allocation, { step, evidence }: Judged, context: StepContext): Promise<Problem[]> {
  const { noun, value, keys } = allocation;
  const clash = (fate: string): Problem[] => [
    problemOf('invalid-object', `the ${noun} ${String(value)} ${fate}`, {
      object: step.ref,
      path: keys.slice(0, 2).join('.'),
      hint: 'Give each Service its own.',
    }),
  ];
  const changes = await context.view.changed('Service');
  const taker = changes.find((one) => keyOf(one.ref) !== keyOf(step.ref) && lasting(one) && willHold(one, allocation));
  if (taker) return clash(`goes to ${describeRef(taker.ref)}, earlier in this command`);
  if (noun === NODE_PORT && evidence !== 'local') return [];

  const purpose = { what: `whether the ${noun} ${String(value)} is free`, gates: ['invalid-object'], object: step.ref };
  const listed = (namespace?: string): Promise<KubeObject[] | undefined> =>
    context.optional.ifPossible(context.view.list(SERVICES, namespace), purpose);
  // An account for one namespace can still see a holder there.
  const services = (await listed()) ?? (await listed(step.ref.namespace)) ?? [];
  const known = new Set([step.ref, ...changes.map(({ ref }) => ref)].map(keyOf));
  const holder = services.find((service) => !known.has(keyOfObject(service)) && holds(service, allocation));
  return holder ? clash(`is held by ${describeRef(refOf(holder))}`) : [];
}
