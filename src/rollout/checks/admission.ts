// The server accepts the workload, and then refuses its pods.
import type { Status } from '../../cluster/cluster.js';
import { namespaceRef } from '../../cluster/well-known.js';
import { podSecurityBreaches } from '../../predict/admission/pod-standards.js';
import { isDenial } from '../../predict/refusals.js';
import type { Fault } from '../fault.js';
import { isOneOf, LIMIT_RANGE, POD, QUOTA, type Kind } from '../kinds.js';
import { changesOf, differsAt, type Scene } from '../scene.js';
import { changesPodSecurity, type Subject } from '../subjects.js';
import { containersOf, podPath, type Pod } from '../workload.js';
import { limitBreaches, withResourceDefaults } from './limit-ranges.js';
import { holdsForController } from './policies.js';
import { covers, unspecified } from './quota-scopes.js';
import type { Trial } from './trial.js';

/** One of the server's own admission rules. kplan estimates it where no dry run can tell. */
interface BuiltInRule {
  readonly name: string;
  /** Fits the server's refusal. */
  readonly refusal: RegExp;
  readonly hint: string;
  /** Whether the command changes what the rule goes by, which a dry run does not see. */
  isChanged(namespace: string, scene: Scene): boolean;
  estimate(pod: Pod, scene: Scene): Promise<string[]>;
}

export function changesSpecOf(kinds: readonly Kind[], namespace: string, scene: Scene): boolean {
  return changesOf(scene, ...kinds).some((change) => change.ref.namespace === namespace && differsAt(change, 'spec'));
}

const RULES: readonly BuiltInRule[] = [
  {
    name: 'pod security',
    refusal: /violates PodSecurity/,
    hint: "Bring the pod within the namespace's Pod Security level, or lower that level.",
    isChanged(namespace, scene) {
      const change = scene.changeTo(namespaceRef(namespace));
      return change !== undefined && changesPodSecurity(change);
    },
    async estimate({ namespace, spec }, { after }) {
      const labels = (await after.get(namespaceRef(namespace)))?.metadata.labels;
      const level = labels?.['pod-security.kubernetes.io/enforce'] ?? 'privileged';
      const breaches = podSecurityBreaches(spec, level).join(', ');
      return breaches ? [`the namespace enforces the Pod Security level ${level}, which forbids: ${breaches}`] : [];
    },
  },
  {
    name: 'limit ranges',
    refusal: /usage per (Container|Pod)|limit to request ratio|must be less than or equal to \S+ limit/,
    hint: "Bring the pod's requests and limits within the namespace's LimitRange.",
    isChanged: (namespace, scene) => changesSpecOf([LIMIT_RANGE], namespace, scene),
    async estimate({ namespace, spec }, { after }) {
      return limitBreaches(spec, (await after.list(LIMIT_RANGE, { namespace })) ?? []);
    },
  },
  {
    name: 'amounts that a quota asks for',
    refusal: /failed quota: .*must specify/,
    hint: 'Set them for every container, or give the namespace a LimitRange with defaults.',
    isChanged: (namespace, scene) => changesSpecOf([LIMIT_RANGE, QUOTA], namespace, scene),
    async estimate({ namespace, spec: given }, { after }) {
      const [quotas = [], ranges] = await Promise.all(
        [QUOTA, LIMIT_RANGE].map((kind) => after.list(kind, { namespace })),
      );
      if (!ranges) return [];
      const spec = withResourceDefaults(given, ranges);
      return quotas.flatMap((quota) => {
        const names = covers(quota, spec) ? unspecified(quota, spec).join(', ') : '';
        return names ? [`the quota "${quota.metadata.name}" wants every container to set ${names}`] : [];
      });
    },
  },
];

/** The room in a quota changes as pods come and go, so `quota.ts` works that out. It is the last thing to be checked. */
const QUOTA_IS_FULL = /exceeded quota|status unknown for quota/;

export async function admissionFaults(subject: Subject, { admitted, refusal }: Trial, scene: Scene): Promise<Fault[]> {
  const { workload, isCheckedInFull } = subject;
  const { pod } = workload;
  if (isOneOf(workload.ref, POD)) return [];
  const shared = { code: 'pod-refused', preventsPods: true } as const;

  const refuser = refusal && !isDenial(refusal) ? RULES.find((rule) => rule.refusal.test(refusal.message)) : undefined;
  const isPassed = admitted !== undefined || (refusal !== undefined && QUOTA_IS_FULL.test(refusal.message));
  const ofRules = RULES.map(async (rule): Promise<Fault[]> => {
    const { name: about, hint } = rule;
    const isChanged = rule.isChanged(pod.namespace, scene);
    if (refusal && rule === refuser && !isChanged) {
      return [{ ...shared, about, hint, message: reasonIn(refusal), path: pathIn(refusal, subject) }];
    }
    if (!isChanged && (isPassed || !isCheckedInFull)) return [];
    const message = (await rule.estimate(pod, scene)).join('; ');
    return message ? [{ ...shared, about, hint, message, path: podPath(workload), isEstimate: true }] : [];
  });
  const faults = (await Promise.all(ofRules)).flat();
  if (!refusal || refuser || isPassed) return faults;

  const standing = await holdsForController(refusal, workload, scene);
  if (standing === 'lapses') return faults;
  const hint = isDenial(refusal)
    ? "Change the pod to suit the policy, or ask the policy's owner."
    : 'Correct the template.';
  const message = reasonIn(refusal);
  const certainty = standing === 'unproven' && ({ isEstimate: true } as const);
  return [
    ...faults,
    { ...shared, about: 'other admission', hint, message, path: pathIn(refusal, subject), ...certainty },
  ];
}

/** Without the name that the server made up for the pod, which differs from one plan to the next. */
function reasonIn({ message }: Status): string {
  const reason = message.replace(/^(pods "[^"]*" is forbidden|Pod "[^"]*" is invalid): /, '');
  return `the server refuses its pods: ${reason}`;
}

/** As near to the field as the refusal tells. */
function pathIn({ message }: Status, { workload }: Subject): string {
  const { spec } = workload.pod;
  const isAboutAmounts = /usage per|must specify|limit/.test(message);
  const [sole, ...others] = containersOf(spec);
  return isAboutAmounts && sole && others.length === 0
    ? podPath(workload, ...sole.path, 'resources')
    : podPath(workload);
}
