import type { Cluster, DryRunResult } from '../cluster/cluster.js';
import type { Step } from '../intent/step.js';
import { nulledByApply } from '../merge/apply-faults.js';
import { isBuiltIn } from '../merge/built-in.js';
import { managedFieldsOf, readOwners } from '../merge/ownership.js';
import { dropAdopted, isAdopted } from '../merge/server-side.js';
import type { KubeObject } from '../objects/object.js';
import { formatPath } from '../objects/path.js';
import { isSecret } from '../objects/secret.js';
import { mergedLocally } from './estimate.js';
import { conflictsIn } from './refusals.js';
import { ownRequest, replacement, type Sendable } from './requests.js';

export function movesServerSide({ write, live, manager }: Step): boolean {
  if (write.mechanism !== 'apply' || !write.adopts) return false;
  const applier = { ...write, manager };
  return readOwners(managedFieldsOf(live)).some((owner) => isAdopted(owner, applier));
}

/**
 * The move from client-side to server-side apply takes several writes, and dry runs do not chain. So: apply, drop
 * what only the old managers still own, and replace with that, which runs defaults and admission again.
 */
export async function dryRunMove(step: Sendable, cluster: Cluster): Promise<DryRunResult> {
  const { adopts = [], appliesFirst } = step.write.mechanism === 'apply' ? step.write : {};
  let applied = await cluster.dryRun(ownRequest(step));
  if (!applied.accepted && !appliesFirst && conflictsIn(applied.status).length > 0) {
    // The real run has no conflict with the managers whose fields it has taken over by then.
    const { status } = applied;
    const conflicts = conflictsIn(status);
    const causes = status.causes.filter((_, index) => !adopts.includes(conflicts[index]?.manager ?? ''));
    if (causes.length > 0) return { accepted: false, status: { ...status, causes } };
    applied = await cluster.dryRun({ ...ownRequest(step), force: true });
  }
  if (applied.accepted) {
    const moved = await dryRunPruned(step, applied.object, cluster);
    if (moved.accepted || !appliesFirst || moved.status.code !== 422) return moved;
    // kubectl takes the failure of its second apply for a warning.
    return {
      ...applied,
      warnings: [...applied.warnings, `fields that left the manifest will stay: ${moved.status.message}`],
    };
  }
  if (appliesFirst || applied.status.code !== 422) return applied;
  // The leftovers themselves can make the object invalid, as with a probe that has both its old and its new handler.
  const merged = mergedLocally(step, (await cluster.schemaOf(step.type))?.schema);
  return merged ? cluster.dryRun(replacement(step, merged)) : applied;
}

/** Dry-runs a replacement with the applied object, less what only the old managers own. */
async function dryRunPruned(step: Sendable, applied: KubeObject, cluster: Cluster): Promise<DryRunResult> {
  const pruned = dropAdopted(applied, { ...step.write, manager: step.manager });
  const schema = isBuiltIn(step.ref.apiVersion) ? undefined : (await cluster.schemaOf(step.type))?.schema;
  const [emptied] = schema ? nulledByApply(applied, pruned, schema) : [];
  if (emptied) {
    const cause = {
      reason: 'FieldValueTypeInvalid',
      field: formatPath(emptied),
      message: 'the apply empties it, which leaves null',
    };
    return {
      accepted: false,
      status: { code: 422, reason: 'Invalid', message: `${cause.field}: ${cause.message}`, causes: [cause] },
    };
  }
  // Nobody owns the keys that `stringData` sets, so they would be dropped too; the real apply sets them again.
  const stringData = step.submitted?.stringData;
  return cluster.dryRun(replacement(step, isSecret(pruned) && stringData ? { ...pruned, stringData } : pruned));
}
