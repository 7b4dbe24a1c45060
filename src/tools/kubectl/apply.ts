// kubectl apply, as of 1.34.
import type { FieldValidation, TypeSchema } from '../../cluster/cluster.js';
import { isOn, usageError, valueOf, type Arguments } from '../../flags/flags.js';
import { patchWrite, strategicWrite } from '../../intent/patch-write.js';
import { duplicateWarnings, resolveManifest } from '../../intent/resolve.js';
import type { Intent, Step, Write } from '../../intent/step.js';
import type { Session } from '../../intent/tool.js';
import { threeWayMergePatch } from '../../merge/merge-patch.js';
import { holds, managedFieldsOf, readOwners } from '../../merge/ownership.js';
import { withoutNulls } from '../../objects/json.js';
import type { Manifest } from '../../objects/manifests.js';
import { hasGeneratedName, LAST_APPLIED, type KubeObject } from '../../objects/object.js';
import { applySetOf } from './apply-set.js';
import { validationOf } from './flags.js';
import { lastApplied, withLastApplied } from './last-applied.js';
import { baseStep, decisionIn, observe, refusalOf, refusing, type InputObject } from './observe.js';
import { pruneByLabel } from './prune.js';

interface ApplyOptions {
  readonly serverSide: boolean;
  readonly manager: string;
  readonly forceConflicts: boolean;
  readonly force: boolean;
  readonly fieldValidation: FieldValidation;
}

/** The combinations that kubectl itself refuses, and one that is not modelled. */
export function checkApplyFlags(args: Arguments, env: Session['host']['env']): void {
  const serverSide = isOn(args, 'server-side');
  const prune = isOn(args, 'prune');
  const all = isOn(args, 'all');
  const selector = valueOf(args, 'selector');
  const applySet = valueOf(args, 'applyset');
  const faults: [unknown, string][] = [
    [isOn(args, 'force-conflicts') && !serverSide, '--force-conflicts only works with --server-side'],
    [isOn(args, 'force') && serverSide, '--force cannot be used with --server-side'],
    [isOn(args, 'force') && prune, '--force cannot be used with --prune'],
    [all && selector, '--all cannot be used with --selector'],
    [prune && !applySet && !all && !selector, '--prune needs --selector, --all or --applyset'],
    [applySet && env.KUBECTL_APPLYSET !== 'true', '--applyset needs KUBECTL_APPLYSET=true in the environment'],
    [applySet && !prune, '--applyset needs --prune'],
    [
      applySet && (all || selector || valueOf(args, 'prune-allowlist')),
      '--applyset cannot be used with --all, --selector or --prune-allowlist',
    ],
    [valueOf(args, 'overwrite') === 'false', 'kplan cannot preview kubectl apply --overwrite=false'],
  ];
  const fault = faults.find(([applies]) => applies);
  if (fault) throw usageError(fault[1]);
}

export function applyOptionsOf(args: Arguments): ApplyOptions {
  const serverSide = isOn(args, 'server-side');
  return {
    serverSide,
    manager: valueOf(args, 'field-manager') ?? (serverSide ? 'kubectl' : 'kubectl-client-side-apply'),
    forceConflicts: isOn(args, 'force-conflicts'),
    force: isOn(args, 'force'),
    fieldValidation: validationOf(args),
  };
}

export async function applyIntent(manifests: readonly Manifest[], args: Arguments, session: Session): Promise<Intent> {
  const options = applyOptionsOf(args);
  const { serverSide } = options;
  const name = valueOf(args, 'applyset');
  const applySet = name ? await applySetOf(name, session) : undefined;
  if (serverSide && !applySet) await giveHeadStart(manifests, options, session);
  const objects = await observe(manifests, session, options.fieldValidation);
  const problems = duplicateWarnings(objects);
  const steps = await Promise.all(
    objects.map(async (item): Promise<Step> => {
      const isPatched = !serverSide && item.live && session.mode !== 'source';
      const schema = isPatched && item.type ? await session.cluster.schemaOf(item.type) : undefined;
      const object = applySet?.labelled(item.object) ?? item.object;
      return {
        ...applyStep(item, object, options, schema),
        decideOver: (live, published) => decisionIn(applyStep({ ...item, live }, object, options, published)),
      };
    }),
  );
  // With no record to compare with, a server-side apply's causes come from field ownership instead.
  const applied = steps.map((step) =>
    serverSide && session.mode !== 'source' && !lastApplied(step.live) ? { ...step, previous: null } : step,
  );
  if (applySet) return applySet.around({ steps: applied, problems });
  const pruned = isOn(args, 'prune') ? await pruneByLabel(applied, args, session) : [];
  return { steps: [...applied, ...pruned], problems };
}

/** Beyond this many objects, one round trip is little beside the server's work on them. */
const MOST_WITH_HEAD_START = 32;

/** What a server-side apply sends does not depend on the live object, so its dry run need not wait for that to be read. */
async function giveHeadStart(manifests: readonly Manifest[], options: ApplyOptions, session: Session): Promise<void> {
  const { cluster, connection, headStart } = session;
  if (!headStart || manifests.length > MOST_WITH_HEAD_START) return;
  const discovery = await cluster.discover();
  for (const manifest of manifests) {
    const item = resolveManifest(manifest, discovery, cluster.namespace);
    const refusal = refusalOf(item, manifests, connection.namespace);
    void headStart(applyStep({ ...item, live: null, refusal }, item.object, options, undefined));
  }
}

/** `object` is the item's, with an ApplySet's label if there is one. */
export function applyStep(
  item: InputObject,
  object: KubeObject,
  options: ApplyOptions,
  schema: TypeSchema | undefined,
): Step {
  const { ref, live, refusal } = item;
  const step = { ...baseStep(item, options.manager), submitted: object, fieldValidation: options.fieldValidation };
  if (refusal) return step;
  if (hasGeneratedName(ref)) {
    return refusing(step, 'invalid-object', 'generateName cannot be used with apply', 'Use kubectl create.');
  }
  if (options.serverSide) return { ...step, write: serverSideWrite(live, options) };

  const submitted = withLastApplied(object);
  if (!live) return { ...step, submitted: withoutNulls(submitted), write: { mechanism: 'create' } };
  const previous = lastApplied(live);
  if (previous === 'damaged') {
    return refusing(
      step,
      'patch-failed',
      'its last-applied annotation is not valid JSON',
      'Run kubectl apply set-last-applied.',
    );
  }
  const states = { previous: previous ?? {}, submitted, live };
  const write = schema?.strategic
    ? strategicWrite(ref, states, schema.schema)
    : patchWrite('merge-patch', threeWayMergePatch(states));
  return { ...step, submitted, write, ...(options.force && { recreateIfInvalid: true, restoresOnFailure: true }) };
}

/** After its first apply, kubectl takes over the fields of whoever wrote the last-applied annotation, and applies again. */
function serverSideWrite(live: KubeObject | null, { forceConflicts }: ApplyOptions): Write {
  const isRecorded = live?.metadata.annotations?.[LAST_APPLIED] !== undefined;
  const owners = isRecorded ? readOwners(managedFieldsOf(live)) : [];
  const adopts = owners
    .filter((owner) => owner.operation === 'Update' && holds(owner, live, ['metadata', 'annotations', LAST_APPLIED]))
    .map(({ manager }) => manager);
  return { mechanism: 'apply', force: forceConflicts, ...(adopts.length > 0 && { adopts, appliesFirst: true }) };
}
