// One of kapp's changes, with its strategy, as a step.
import { CONFIG_MAPS } from '../../cluster/well-known.js';
import type { Step, Wait, Write } from '../../intent/step.js';
import { getIn, omit, type Place } from '../../objects/json.js';
import { contentOf, groupKindOf, refOf, type KubeObject } from '../../objects/object.js';
import { findAll, toPointer } from '../../objects/path.js';
import { problemOf } from '../../plan/problems.js';
import { newRecordOf, UNKNOWN_LABEL, type App } from './app.js';
import { subjectOf, type ComparedChange, type KappChange } from './changes.js';
import { originalOf } from './history.js';
import { annotationOf, APP_LABEL, PREFIX, withIdentity, withoutKappLabels } from './marks.js';
import type { KappRun } from './prepare.js';

/** The server takes it from kapp's user agent. */
const MANAGER = 'kapp';
const UNDELETABLE_NAMESPACES = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];
const CREATE_STRATEGIES = ['', 'fallback-on-update', 'fallback-on-update-or-noop'];
const ORPHANING: Write = {
  mechanism: 'json-patch',
  patch: [
    { op: 'remove', path: toPointer(['metadata', 'labels', APP_LABEL]) },
    { op: 'add', path: toPointer(['metadata', 'labels', `${PREFIX}orphaned`]), value: '' },
  ],
};

type Details = Partial<Step> & Pick<Step, 'write'>;

/** `occupant` is an object that stands where kapp, not having looked, means to create one. */
export function stepOf(change: KappChange, run: KappRun, occupant: KubeObject | null): Step {
  const subject = subjectOf(change);
  const live = 'live' in change ? change.live : occupant;
  const original = live && (originalOf(live) ?? (change.op === 'delete' ? contentOf(live) : null));
  const step: Step = {
    ref: refOf(subject),
    type: run.discovery.find(subject),
    previous: original && withoutKappLabels(original),
    desired: change.op === 'delete' ? null : withoutKappLabels(subject),
    submitted: null,
    live,
    manager: MANAGER,
    onFailure: 'continue',
    wait: change.op === 'delete' ? undefined : waitFor(subject, run),
    ...('source' in change && { source: change.source }),
    ...detailsOf(change, run),
  };
  const unknown = unknownIn(step, run.app);
  return unknown.length > 0 ? { ...step, unknown } : step;
}

const AWAITED = [
  'Deployment.apps',
  'StatefulSet.apps',
  'DaemonSet.apps',
  'Job.batch',
  'Pod',
  'APIService.apiregistration.k8s.io',
];

function waitFor(object: KubeObject, { options }: KappRun): Wait | undefined {
  const isTurnedOff = !options.waits || annotationOf(object, 'disable-wait') !== undefined;
  if (isTurnedOff || !AWAITED.includes(groupKindOf(object))) return undefined;
  const takesSome = annotationOf(object, 'apps-v1-deployment-wait-minimum-replicas-available') !== undefined;
  return { begins: 'after-writes', needs: takesSome ? 'any-pod' : 'all-pods' };
}

function detailsOf(change: KappChange, run: KappRun): Details {
  if (change.op === 'delete') return deletion(change.live);
  return 'live' in change ? update(change, run) : creation(change.input);
}

function unknownStrategy(object: KubeObject, verb: string, strategy: string): Details {
  const problem = problemOf('kapp-refuses', `kapp has no ${verb} strategy ${JSON.stringify(strategy)}`, {
    object: refOf(object),
    hint: `Correct the annotation ${PREFIX}${verb}-strategy.`,
  });
  return { write: { mechanism: 'refuse', problem } };
}

function creation(input: KubeObject): Details {
  const strategy = annotationOf(input, 'create-strategy') ?? '';
  const submitted = withIdentity(input);
  if (CREATE_STRATEGIES.includes(strategy)) return { submitted, write: { mechanism: 'create' } };
  return { submitted, ...unknownStrategy(input, 'create', strategy) };
}

export function updateStrategyOf({ rebased }: ComparedChange, { options }: KappRun): string {
  return annotationOf(rebased, 'update-strategy') ?? options.defaultUpdateStrategy;
}

function update(change: ComparedChange, run: KappRun): Details {
  const { input, rebased, lacksYtt } = change;
  // The server keeps its own managedFields whether or not they are sent back.
  const submitted = withIdentity({ ...rebased, metadata: omit(rebased.metadata, ['managedFields']) });
  const shared = {
    submitted,
    ...(lacksYtt && { unverified: 'a ytt rebase rule applies to it, and ytt is not on the PATH' }),
  };
  const strategy = change.op === 'keep' ? 'skip' : updateStrategyOf(change, run);
  // What replaces a deleted object is the input as it is: nothing is carried over.
  switch (strategy) {
    case '':
      return { ...shared, write: { mechanism: 'replace' } };
    case 'fallback-on-replace':
      return { ...shared, write: { mechanism: 'replace' }, recreateIfInvalid: true, recreatedAs: withIdentity(input) };
    case 'always-replace':
      return { ...shared, submitted: withIdentity(input), write: { mechanism: 'recreate' } };
    case 'skip':
      return { ...shared, write: { mechanism: 'none' } };
    default:
      return { ...shared, ...unknownStrategy(input, 'update', strategy) };
  }
}

function deletion(live: KubeObject): Details {
  const isUndeletable = groupKindOf(live) === 'Namespace' && UNDELETABLE_NAMESPACES.includes(live.metadata.name);
  const strategy = isUndeletable ? 'orphan' : (annotationOf(live, 'delete-strategy') ?? '');
  if (strategy === 'orphan') return { write: ORPHANING, orphan: true };
  return strategy === '' ? { write: { mechanism: 'delete' } } : unknownStrategy(live, 'delete', strategy);
}

/** A new app's label, and the times that kapp stamps as it runs. */
function unknownIn({ submitted, live }: Step, app: App): string[] {
  if (!submitted) return [];
  const labels = app.isNew
    ? findAll(submitted, ['**', APP_LABEL]).filter((keys) => getIn(submitted, keys) === UNKNOWN_LABEL)
    : [];
  const renews = annotationOf(submitted, 'renew-duration') !== undefined;
  const isNew = (keys: Place): boolean => {
    const stamp = getIn(submitted, keys);
    return stamp !== undefined && stamp !== getIn(live, keys);
  };
  const names = renews ? ['nonce', 'last-renewed-time'] : ['nonce'];
  const stamps = names.map((name) => ['metadata', 'annotations', PREFIX + name]).filter(isNew);
  return [...labels, ...stamps].map(toPointer);
}

/** A new app's record comes first, so its namespace must exist already, even if the input holds it. */
export function recordStep(app: App): Step {
  const record = newRecordOf(app);
  return {
    ref: refOf(record),
    type: CONFIG_MAPS,
    previous: null,
    desired: record,
    submitted: record,
    live: null,
    write: { mechanism: 'create' },
    manager: MANAGER,
    onFailure: 'stop',
    isBookkeeping: true,
  };
}
