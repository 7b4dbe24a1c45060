// From a Kustomization's objects to its steps.
import type { Cluster } from '../../../cluster/cluster.js';
import { buildFailure } from '../../../gitops/failure.js';
import { readLive } from '../../../intent/resolve.js';
import type { Intent, Step } from '../../../intent/step.js';
import { groupKindOf, keyOf, refOf, withNamespace, type KubeObject, type Ref } from '../../../objects/object.js';
import { mapStrings } from '../../../objects/json.js';
import { formatPath } from '../../../objects/path.js';
import { isSecret } from '../../../objects/secret.js';
import { problemOf } from '../../../plan/problems.js';
import type { Problem } from '../../../plan/types.js';
import type { Scope, Unit } from '../model/scope.js';
import { kustomizationSpecOf, type KustomizationSpec } from '../model/specs.js';
import { idOf } from '../model/world.js';
import { inventoryOf, isLeftAlone, locatedIn, pruneSteps } from './inventory.js';
import { hasGoType, normalized } from './normalize.js';
import { encryptedPlaces, hasSopsField, withLiveValues } from './sops.js';
import { byKindOrder, stageOf } from './stages.js';
import { applyStep } from './steps.js';

const ENCRYPTED = 'its values are encrypted, and so unknown: only its keys were compared';

export async function appliedParts(
  object: KubeObject,
  built: readonly KubeObject[],
  cluster: Cluster,
  scope: Scope,
): Promise<Pick<Unit, 'intent' | 'prunes'>> {
  const spec = kustomizationSpecOf(object);
  const controller = scope.installation.kustomize;
  const inventory = inventoryOf(scope.live.get(idOf(object)));
  const unsealed = built.find((one) => isSecret(one) && hasSopsField(one) && !spec.decryption);
  if (unsealed) {
    throw buildFailure(
      `${idOf(unsealed)} is encrypted, and the Kustomization has no decryption`,
      'Set spec.decryption.',
    );
  }
  const discovery = await cluster.discover();
  const located = withLiveHashes(built, inventory).map((one) => {
    const type = discovery.find(one);
    const scoped = type?.namespaced === false ? withNamespace(one, undefined) : one;
    return { object: scoped, ref: refOf(scoped), type };
  });
  const wanted = located.filter((one) => !isLeftAlone(one.object));
  const staying = new Set(located.map(({ ref }) => keyOf(ref)));
  const leaving = inventory.filter((ref) => !staying.has(keyOf(ref)));
  // Without a namespace, the read would go to the context's.
  const readable = wanted.map(({ ref, type }) => ({
    ref,
    type: type?.namespaced && !ref.namespace ? undefined : type,
  }));
  const goSchemas = wanted.map(async ({ object: one, type }) =>
    type && hasGoType(one) ? (await cluster.schemaOf(type))?.schema : undefined,
  );
  const [lives, schemas, prunes] = await Promise.all([
    readLive(readable, cluster),
    Promise.all(goSchemas),
    pruned(leaving, object, spec.prune, cluster),
  ]);

  const applied = new Set(inventory.map(keyOf));
  const problems: Problem[] = [];
  const steps = wanted.map(({ object: written, ref, type }, index): Step => {
    const live = lives[index] ?? null;
    const sealed = spec.decryption && encryptedPlaces(written).length > 0 ? withLiveValues(written, live) : undefined;
    const { object: desired, dropped } = normalized(sealed?.object ?? written, schemas[index]);
    problems.push(...dropped.map((path) => droppedField(ref, formatPath(path))));
    return {
      ...applyStep({ ref, type, live, desired }, spec, controller),
      isExpectedLive: applied.has(keyOf(ref)) || undefined,
      ...(sealed && { unknown: sealed.unknown, unverified: ENCRYPTED }),
      ...(isAwaited(ref, object, spec) && { wait: { begins: 'after-writes', needs: 'all-pods' } }),
    };
  });
  const intent: Intent = {
    steps: steps.sort((a, b) => stageOf(a.ref, controller) - stageOf(b.ref, controller) || byKindOrder(a.ref, b.ref)),
    problems,
  };
  return { intent, prunes };
}

function droppedField(object: Ref, path: string): Problem {
  return problemOf('unknown-field-dropped', 'the kind has no such field, and Flux drops it without a word', {
    object,
    path,
    hint: 'Check its spelling and its indentation.',
  });
}

function isAwaited(ref: Ref, { metadata }: KubeObject, { wait, healthChecks }: KustomizationSpec): boolean {
  return (
    wait ||
    healthChecks.some(({ kind, name, namespace = metadata.namespace }) => idOf({ kind, namespace, name }) === idOf(ref))
  );
}

/** In the reverse of the order of applying. */
export async function pruned(
  refs: readonly Ref[],
  owner: KubeObject,
  prunes: boolean,
  cluster: Cluster,
): Promise<Step[]> {
  const discovery = await cluster.discover();
  const located = refs
    .toSorted(byKindOrder)
    .reverse()
    .map((ref) => locatedIn(discovery, ref));
  const lives = await readLive(located, cluster);
  return located.flatMap((one, index) => pruneSteps({ ...one, live: lives[index] ?? null }, owner, prunes));
}

const HASH = /-[a-z\d]{10}$/;

/** A generated Secret's name ends in a hash of its plain text. While that is encrypted, the live Secret's name stands. */
function withLiveHashes(objects: readonly KubeObject[], inventory: readonly Ref[]): readonly KubeObject[] {
  const generated = objects.filter(
    (one) => isSecret(one) && !hasSopsField(one) && HASH.test(one.metadata.name) && encryptedPlaces(one).length > 0,
  );
  const names = new Map(
    generated.flatMap(({ metadata: { name, namespace } }) => {
      const isTwin = (ref: Ref): boolean =>
        groupKindOf(ref) === 'Secret' &&
        ref.namespace === namespace &&
        ref.name.replace(HASH, '') === name.replace(HASH, '');
      return inventory.filter(isTwin).map((twin) => [name, twin.name] as const);
    }),
  );
  return names.size === 0 ? objects : objects.map((one) => mapStrings(one, (text) => names.get(text) ?? text));
}
