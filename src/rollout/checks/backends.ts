// An Ingress, a route, a webhook or an APIService without the Service, or the port, that it sends requests to.
import { firstOfEach } from '../../objects/grouping.js';
import { getIn, listAt, own, stringAt, type Json, type Place } from '../../objects/json.js';
import { describeRef, keyOf, keyOfObject, refOf, type KubeObject, type Ref } from '../../objects/object.js';
import { findAll, formatPath } from '../../objects/path.js';
import type { Problem } from '../../plan/types.js';
import { isAmong, problemAbout, type Fault } from '../fault.js';
import { API_SERVICE, INGRESS, isOneOf, JOB, NAMESPACE, refTo, ROUTES, SERVICE, WEBHOOKS } from '../kinds.js';
import {
  changesOf,
  formerSelfOf,
  gathered,
  namespacesOf,
  resultsOf,
  unchanged,
  whyAbsent,
  type Scene,
  type Transition,
} from '../scene.js';
import { followsChangedOwner } from '../subjects.js';
import { changedOperated, operatorDoubt } from './suppliers.js';

interface Backend {
  readonly ref: Ref;
  /** A number, or a name. */
  readonly port: Json | undefined;
  readonly place: Place;
}

const OF_THE_SERVER = [...WEBHOOKS, API_SERVICE];

function backendsOf(object: KubeObject): Backend[] {
  const at = (pattern: string, portOf: (fields: Json | undefined) => Json | undefined): Backend[] =>
    findAll(object, pattern.split('.')).flatMap((place) => {
      const fields = getIn(object, place);
      const name = stringAt(fields, 'name');
      const isService = (stringAt(fields, 'kind') ?? 'Service') === 'Service' && !stringAt(fields, 'group');
      const namespace = stringAt(fields, 'namespace') ?? object.metadata.namespace;
      return name && isService ? [{ ref: refTo(SERVICE, name, namespace), port: portOf(fields), place }] : [];
    });
  if (isOneOf(object, ...ROUTES)) return at('spec.rules.*.backendRefs.*', (fields) => own(fields, 'port'));
  if (isOneOf(object, INGRESS)) {
    const portOf = (fields: Json | undefined): Json | undefined =>
      getIn(fields, ['port', 'number']) ?? getIn(fields, ['port', 'name']);
    const all = [
      ...at('spec.defaultBackend.service', portOf),
      ...at('spec.rules.*.http.paths.*.backend.service', portOf),
    ];
    // AWS's controller reads such a backend as the name of an action.
    return all.filter(({ port }) => port !== 'use-annotation');
  }
  const pattern = isOneOf(object, API_SERVICE) ? 'spec.service' : 'webhooks.*.clientConfig.service';
  return at(pattern, (fields) => own(fields, 'port') ?? 443);
}

export async function backendFaults(object: KubeObject, scene: Scene): Promise<Fault[]> {
  const faults = await gathered(backendsOf(object), async ({ ref, port, place }): Promise<Fault[]> => {
    const service = await scene.after.get(ref);
    if (service === undefined || (service && hasPort(service, port))) return [];
    const shared = { code: 'missing-backend', path: formatPath(place) } as const;
    if (service) {
      const hadPort = hasPort(await scene.before.get(ref), port);
      const why = hadPort ? 'which this command removes' : 'which has no such port';
      const message = `it sends requests to port ${JSON.stringify(port)} of ${describeRef(ref)}, ${why}`;
      return [
        { ...shared, about: `${keyOf(ref)} ${port}`, message, hint: 'Keep or add the port, or correct the reference.' },
      ];
    }
    const operated = changedOperated(scene, ref.namespace);
    if (operated && !(await scene.before.get(ref))) return [];
    return [
      {
        ...shared,
        about: keyOf(ref),
        message: `it sends requests to ${describeRef(ref)}, ${await whyAbsent(ref, scene)}`,
        hint: 'Keep or create the Service, or correct the reference.',
        lacks: ref,
        doubt: operatorDoubt(operated, 'it'),
      },
    ];
  });
  return firstOfEach(faults, ({ about }) => about);
}

function hasPort(service: KubeObject | null | undefined, wanted: Json | undefined): boolean {
  if (wanted === undefined || stringAt(service, 'spec', 'type') === 'ExternalName') return Boolean(service);
  return listAt(service, 'spec', 'ports').some((port) => own(port, 'port') === wanted || own(port, 'name') === wanted);
}

function losesPort({ before, after }: Transition): boolean {
  const ports = listAt(before, 'spec', 'ports').flatMap((port) => [own(port, 'port'), own(port, 'name')]);
  return before !== null && (!after || ports.some((port) => !hasPort(after, port)));
}

export async function lostBackends(scene: Scene): Promise<Problem[]> {
  const edited = resultsOf(changesOf(scene, INGRESS, ...ROUTES, ...OF_THE_SERVER));
  const senders = firstOfEach([...edited, ...(await sendersToLost(scene))], keyOfObject);
  return gathered(senders, async (sender) => {
    const ref = refOf(sender);
    const faults = await backendFaults(sender, scene);
    if (faults.length === 0) return [];
    const previous = formerSelfOf(sender, scene);
    const earlier = previous ? await backendFaults(previous, unchanged(scene)) : [];
    const doubt = scene.changeTo(ref) ? undefined : cleanUpDoubt(sender, scene);
    return faults
      .filter((fault) => !isAmong(earlier, fault))
      .map((fault) => problemAbout(ref, { ...fault, doubt: fault.doubt ?? doubt }, 'now'));
  });
}

/** An Ingress reaches only into its own namespace. The others reach anywhere. */
async function sendersToLost(scene: Scene): Promise<KubeObject[]> {
  const lost = changesOf(scene, SERVICE).filter(losesPort);
  const gone = changesOf(scene, NAMESPACE).filter(({ after }) => !after);
  if (lost.length + gone.length === 0) return [];
  const keys = new Set(lost.map(({ ref }) => keyOf(ref)));
  const isLost = ({ ref }: Backend): boolean =>
    keys.has(keyOf(ref)) || gone.some((one) => one.ref.name === ref.namespace);
  const senders = await Promise.all([
    gathered(namespacesOf(lost), (namespace) => scene.after.list(INGRESS, { namespace })),
    gathered([...ROUTES, ...OF_THE_SERVER], (kind) => scene.after.list(kind)),
  ]);
  return senders.flat().filter((sender) => backendsOf(sender).some(isLost) && !followsChangedOwner(sender, scene));
}

/** Programs that register their own webhooks come with a hook that removes them. */
function cleanUpDoubt(sender: KubeObject, { deployed }: Scene): string | undefined {
  const job = isOneOf(sender, ...OF_THE_SERVER) ? deployed.find((object) => isOneOf(object, JOB)) : undefined;
  return job && `${describeRef(refOf(job))} of this command may remove it`;
}
