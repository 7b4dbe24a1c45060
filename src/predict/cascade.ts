import type { Cluster } from '../cluster/cluster.js';
import type { OptionalReads } from '../cluster/optional-reads.js';
import type { Step } from '../intent/step.js';
import { CRD } from '../merge/definitions.js';
import { stringAt } from '../objects/json.js';
import { groupKindOf, keyOf, refOf } from '../objects/object.js';
import { problemOf } from '../plan/problems.js';
import { objectsDeletedWith } from './data-loss.js';

const PROTECTED_NAMESPACES = ['default', 'kube-system', 'kube-public'];

export interface Cascades {
  readonly steps: readonly Step[];
  /** How many objects go with each definition, by its name. */
  readonly objectCounts: ReadonlyMap<string, number>;
}

/** Adds what the server makes of deletions: a CRD takes its objects with it, and some namespaces cannot go. */
export async function withCascades(
  steps: readonly Step[],
  cluster: Cluster,
  optional: OptionalReads,
): Promise<Cascades> {
  const objectCounts = new Map<string, number>();
  const isDeletionOf = (step: Step, kind: string): boolean =>
    step.write.mechanism === 'delete' && groupKindOf(step.ref) === kind;
  if (!steps.some((step) => isDeletionOf(step, CRD) || isDeletionOf(step, 'Namespace'))) return { steps, objectCounts };
  const planned = new Set(steps.map(({ ref }) => keyOf(ref)));
  const discovery = await cluster.discover();
  const expanded = steps.map(async (step): Promise<Step[]> => {
    if (isDeletionOf(step, 'Namespace') && PROTECTED_NAMESPACES.includes(step.ref.name)) {
      const problem = problemOf('admission-denied', 'this namespace may not be deleted', {
        object: step.ref,
        hint: 'Leave it out of the command.',
      });
      return [{ ...step, write: { mechanism: 'refuse', problem } }];
    }
    const group = stringAt(step.live, 'spec', 'group') ?? '';
    const kind = stringAt(step.live, 'spec', 'names', 'kind') ?? '';
    const type = isDeletionOf(step, CRD) ? discovery.preferred(group, kind) : undefined;
    const instances = type ? await optional.ifAllowed(cluster.list(type), objectsDeletedWith(step)) : [];
    if (type && instances) objectCounts.set(step.ref.name, instances.length);
    const followers = (instances ?? []).map((live) => ({
      ...step,
      ref: refOf(live),
      type,
      previous: null,
      live,
      decideOver: undefined,
      alsoSends: [],
      isCascade: true as const,
      waitsFor: [step.ref],
      source: `deleted with ${step.ref.name}`,
    }));
    return [step, ...followers.filter(({ ref }) => !planned.has(keyOf(ref)))];
  });
  return { steps: (await Promise.all(expanded)).flat(), objectCounts };
}
