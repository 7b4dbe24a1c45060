// A claim that nothing will bind.
import { getIn, listAt, own, stringAt, type Json } from '../../objects/json.js';
import { describeRef } from '../../objects/object.js';
import { formatPath } from '../../objects/path.js';
import type { Fault } from '../fault.js';
import { CLAIM, isOneOf, NODE, refTo, STORAGE_CLASS, VOLUME } from '../kinds.js';
import { gathered, whyAbsent, type Scene } from '../scene.js';
import type { Subject } from '../subjects.js';
import { numberAt, podPath, replicasOf, type Workload } from '../workload.js';
import { volumeNeeds } from './needs.js';
import { changedOperated, operatorDoubt } from './suppliers.js';

/** A claim, or the template of one, as a workload has it. */
interface UsedClaim {
  readonly claim: Json | undefined;
  readonly name: string;
  readonly path: string;
}

export async function storageFaults({ workload, isCheckedInFull }: Subject, scene: Scene): Promise<Fault[]> {
  if (!isCheckedInFull) return [];
  const claims = await Promise.all([mountedClaims(workload, scene), templatedClaims(workload, scene)]);
  return gathered([...claims.flat(), ...ephemeralClaims(workload)], async ({ claim, name, path }) => {
    const faults = await unboundClaimFaults(claim, scene, name);
    return faults.map((fault) => ({ ...fault, path }));
  });
}

function mountedClaims(workload: Workload, { after }: Scene): Promise<UsedClaim[]> {
  const needs = volumeNeeds(workload).filter(({ ref }) => isOneOf(ref, CLAIM));
  return gathered(needs, async ({ ref, path }) => {
    const claim = await after.get(ref);
    return claim ? [{ claim, name: describeRef(ref), path: podPath(workload, ...path) }] : [];
  });
}

/** A StatefulSet makes a claim for each pod that has none. The last pod is the likeliest to lack one. */
function templatedClaims(workload: Workload, { after }: Scene): Promise<UsedClaim[]> {
  const { ref, object } = workload;
  const last = (numberAt(object, 'spec', 'ordinals', 'start') ?? 0) + replicasOf(workload) - 1;
  const templates = [...listAt(object, 'spec', 'volumeClaimTemplates').entries()];
  return gathered(templates, async ([index, template]) => {
    const name = stringAt(template, 'metadata', 'name') ?? '';
    const made = await after.get(refTo(CLAIM, `${name}-${ref.name}-${last}`, ref.namespace));
    const path = formatPath(['spec', 'volumeClaimTemplates', index, 'spec', 'storageClassName']);
    return made === undefined ? [] : [{ claim: made ?? template, name: `its claim ${name}`, path }];
  });
}

function ephemeralClaims(workload: Workload): UsedClaim[] {
  return listAt(workload.pod.spec, 'volumes').flatMap((volume) => {
    const claim = getIn(volume, ['ephemeral', 'volumeClaimTemplate']);
    const name = stringAt(volume, 'name') ?? '';
    return claim
      ? [{ claim, name: `its claim ${name}`, path: podPath(workload, 'volumes', { name }, 'ephemeral') }]
      : [];
  });
}

/** `name` begins the message. */
export async function unboundClaimFaults(claim: Json | undefined, scene: Scene, name = 'it'): Promise<Fault[]> {
  const className =
    stringAt(claim, 'metadata', 'annotations', 'volume.beta.kubernetes.io/storage-class') ??
    stringAt(claim, 'spec', 'storageClassName');
  // An empty class asks for a volume that someone makes by hand.
  if (stringAt(claim, 'spec', 'volumeName') || className === '') return [];
  const lack = await (className === undefined ? lackOfDefault(scene) : lackOfClass(className, scene));
  if (!lack || (await mayHaveVolume(className ?? '', scene))) return [];
  return [
    {
      ...lack,
      code: 'missing-reference',
      about: `the class of ${name}`,
      message: `${name} ${lack.message}`,
      path: 'spec.storageClassName',
      hint: 'Name a storage class that the cluster has: kubectl get storageclasses lists them.',
      doubt: operatorDoubt(changedOperated(scene, undefined), 'the class'),
    },
  ];
}

type Lack = Pick<Fault, 'message' | 'lacks'>;

async function lackOfClass(name: string, scene: Scene): Promise<Lack | undefined> {
  const ref = refTo(STORAGE_CLASS, name);
  if ((await scene.after.get(ref)) !== null) return undefined;
  return { message: `asks for ${describeRef(ref)}, ${await whyAbsent(ref, scene)}`, lacks: ref };
}

const DEFAULT_MARKS = ['storageclass.kubernetes.io', 'storageclass.beta.kubernetes.io'].map(
  (domain) => `${domain}/is-default-class`,
);

async function lackOfDefault({ after }: Scene): Promise<Lack | undefined> {
  const classes = await after.list(STORAGE_CLASS);
  const hasDefault = classes?.some(({ metadata }) =>
    DEFAULT_MARKS.some((mark) => own(metadata.annotations, mark) === 'true'),
  );
  if (hasDefault !== false) return undefined;
  // A cluster with no nodes is not set up yet.
  const nodes = await after.list(NODE);
  return nodes?.length ? { message: 'names no storage class, and the cluster has no default one' } : undefined;
}

/** A class need not exist for a claim to be bound to a volume that bears its name. */
async function mayHaveVolume(className: string, { after }: Scene): Promise<boolean> {
  const volumes = await after.list(VOLUME);
  const fits = (volume: Json): boolean =>
    (stringAt(volume, 'spec', 'storageClassName') ?? '') === className &&
    !['Bound', 'Released'].includes(stringAt(volume, 'status', 'phase') ?? '');
  return volumes?.some(fits) ?? true;
}
