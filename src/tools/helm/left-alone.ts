// A release on which Helm is not run. Its objects are compared with its record, and all drift stays.
import { distinct } from '../../intent/resolve.js';
import type { Intent, Step } from '../../intent/step.js';
import type { Session } from '../../intent/tool.js';
import { holds, managedFieldsOf, readOwners } from '../../merge/ownership.js';
import { getIn } from '../../objects/json.js';
import type { KubeObject } from '../../objects/object.js';
import { problemOf } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import { idOf, manifestReader, RELEASE_NAME } from './manifest.js';
import { releaseState, storedManifests, type ReleaseRecord } from './record.js';
import { releaseReader } from './release-reader.js';
import { secretsBehind, storedRevision } from './secrets.js';

/** Steps that send nothing, one for each object of the record, whether it is there or not. */
export async function idleSteps(record: ReleaseRecord, session: Session): Promise<Step[]> {
  const release = idOf({ name: record.name, namespace: session.cluster.namespace });
  const reader = await releaseReader(session, { flags: [], positionals: [] });
  const observed = await reader.observe(storedManifests(record, reader.read));
  return distinct(observed).map(({ ref, type, source, object, live }) => ({
    ref,
    type,
    source,
    release,
    previous: object,
    desired: object,
    submitted: object,
    live,
    write: { mechanism: 'none' },
    manager: 'helm',
    alliedManagers: deployersOf(live),
    onFailure: 'continue',
    isLeftAlone: true,
  }));
}

/** A program with Helm's library inside it writes under its own name. Whoever has marked the object is that program. */
function deployersOf(live: KubeObject | null): string[] {
  const mark = ['metadata', 'annotations', RELEASE_NAME];
  const owners = readOwners(managedFieldsOf(live)).filter((owner) => holds(owner, live, mark));
  return owners.map(({ manager }) => manager);
}

/** An object that is gone, and that no step brings back, becomes a warning. */
export function withMissingNamed(all: readonly Step[], { mode }: Session): Pick<Intent, 'steps' | 'problems'> {
  const isMissing = ({ live, write }: Step): boolean => mode !== 'source' && !live && write.mechanism === 'none';
  const removesItself = ({ previous }: Step): boolean =>
    getIn(previous, ['spec', 'ttlSecondsAfterFinished']) !== undefined;
  const warningOf = ({ ref, release }: Step): Problem => {
    const message = `it is gone from the cluster, and stays so until the release ${release} is next upgraded`;
    return problemOf('release-object-missing', message, { object: ref });
  };
  const missed = all.filter((step) => isMissing(step) && !removesItself(step));
  return { steps: all.filter((step) => !isMissing(step)), problems: missed.map(warningOf) };
}

/** The release lives in the namespace of the session's cluster. */
export async function leftAloneIntent(record: ReleaseRecord, session: Session): Promise<Intent> {
  const [steps, secrets] = await Promise.all([
    idleSteps(record, session),
    secretsBehind([storedRevision(record, manifestReader())], session),
  ]);
  const state = releaseState(record);
  const release = { name: record.name, namespace: session.cluster.namespace };
  return {
    ...withMissingNamed(steps, session),
    releases: [{ ...release, action: 'none', before: state, after: state }],
    secrets,
  };
}
