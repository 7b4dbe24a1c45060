// kubectl apply --prune --applyset: a parent object lists the kinds and namespaces of the set, and members carry its ID.
import { createHash } from 'node:crypto';
import { usageError } from '../../flags/flags.js';
import { runProgram } from '../../host/programs.js';
import { blocked } from '../../intent/join.js';
import type { Intent, Step } from '../../intent/step.js';
import type { Session } from '../../intent/tool.js';
import { groupKindOf, groupOf, refOf, withLabels, type KubeObject, type StringMap } from '../../objects/object.js';
import { toPointer } from '../../objects/path.js';
import { problemOf } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import { baseStep } from './observe.js';
import { namespacesOf, pruneSteps } from './prune.js';
import { typesNamed } from './resource-names.js';

const PREFIX = 'applyset.kubernetes.io/';
const ID = `${PREFIX}id`;
const PART_OF = `${PREFIX}part-of`;
const TOOLING = `${PREFIX}tooling`;
const KINDS = `${PREFIX}contains-group-kinds`;
const NAMESPACES = `${PREFIX}additional-namespaces`;

export interface ApplySet {
  labelled(object: KubeObject): KubeObject;
  /** Adds the parent before the members, and pruning after them. */
  around(members: Required<Pick<Intent, 'steps' | 'problems'>>): Promise<Intent>;
}

export async function applySetOf(reference: string, session: Session): Promise<ApplySet> {
  const { cluster, connection } = session;
  const discovery = await cluster.discover();
  const [resource = '', name = ''] = reference.includes('/') ? reference.split('/') : ['secrets', reference];
  const [type] = typesNamed(resource, discovery);
  if (!type || !name) {
    throw usageError(`--applyset cannot be ${JSON.stringify(reference)}`, 'Write it as [RESOURCE[.GROUP]/]NAME.');
  }
  if (type.namespaced && !connection.namespace) {
    throw usageError('--applyset needs --namespace for a namespaced parent');
  }
  const namespace = type.namespaced ? cluster.namespace : undefined;
  const identity = [name, namespace ?? '', type.kind, groupOf(type.apiVersion)].join('.');
  const id = `applyset-${createHash('sha256').update(identity).digest('base64url')}-v1`;
  const [live, tooling] = await Promise.all([cluster.get(type, { namespace, name }), toolingOf(session)]);
  const recorded = (key: string): string[] => live?.metadata.annotations?.[key]?.split(',').filter(Boolean) ?? [];

  return {
    labelled: (object) => withLabels(object, { [PART_OF]: id }),
    async around({ steps, problems }) {
      const members = steps.filter(({ write }) => write.mechanism !== 'refuse');
      const kinds = members.map(({ ref }) => groupKindOf(ref));
      const namespaces = namespacesOf(members);
      const list = (words: readonly string[]): string => [...new Set(words)].sort().join(',');
      const annotations: StringMap = {
        [TOOLING]: tooling ?? recorded(TOOLING)[0] ?? 'kubectl',
        [KINDS]: list(kinds),
        [NAMESPACES]: list(namespaces.filter((other) => other !== namespace)),
      };
      const metadata = { name, ...(namespace && { namespace }), labels: { [ID]: id }, annotations };
      const object = { apiVersion: type.apiVersion, kind: type.kind, metadata };
      const item = { object, ref: refOf(object), type, live, source: '--applyset', refusal: undefined };
      const parent: Step = {
        ...baseStep(item, 'kubectl-applyset'),
        write: { mechanism: 'apply', force: true },
        onFailure: 'stop',
        ...(!tooling && { unknown: [toPointer(['metadata', 'annotations', TOOLING])] }),
      };
      const types = [...new Set([...kinds, ...recorded(KINDS)])].flatMap((groupKind) => {
        const [kind = '', ...group] = groupKind.split('.');
        return discovery.preferred(group.join('.'), kind) ?? [];
      });
      const searched = [...namespaces, ...recorded(NAMESPACES), ...(namespace ? [namespace] : [])];
      const pruned = await pruneSteps(
        steps,
        { types, namespaces: searched, labelSelector: `${PART_OF}=${id}`, isPrunable: () => true },
        cluster,
      );
      const faults = faultsOf(parent, id, members);
      return { steps: blocked([parent, ...steps, ...pruned], faults), problems: [...faults, ...problems] };
    },
  };
}

/** The parent records the version of the kubectl that last wrote it. */
async function toolingOf({ host }: Session): Promise<string | undefined> {
  const finished = await runProgram(
    { command: 'kubectl', args: ['version', '--client', '--output=json'], ifMissing: '' },
    host,
  ).catch(() => undefined);
  const version = /"gitVersion": "([^"]+)"/.exec(finished?.stdout ?? '')?.[1];
  return version && `kubectl/${version}`;
}

/** Why kubectl would refuse the whole set. */
export function faultsOf(parent: Step, id: string, members: readonly Step[]): Problem[] {
  const fault = faultOfParent(parent, id);
  const ofParent = fault
    ? [problemOf('ownership', fault, { object: parent.ref, hint: 'Give --applyset another name.' })]
    : [];
  const ofMembers = members
    .filter(({ desired }) => desired?.metadata.labels?.[PART_OF] !== undefined)
    .map(({ ref }) =>
      problemOf('ownership', `the manifest already has the label ${PART_OF}`, { object: ref, hint: 'Remove it.' }),
    );
  return [...ofParent, ...ofMembers];
}

function faultOfParent({ ref, live }: Step, id: string): string | undefined {
  if (!live) {
    const isCustom = !['Secret', 'ConfigMap'].includes(groupKindOf(ref));
    return isCustom ? 'a custom resource must exist before it can be the parent of an ApplySet' : undefined;
  }
  const { annotations, labels } = live.metadata;
  if (!annotations?.[TOOLING]?.startsWith('kubectl')) {
    return 'it exists, and is not the parent of an ApplySet that kubectl manages';
  }
  return labels?.[ID] === id ? undefined : `it lacks the label ${ID}=${id}`;
}
