import { unlessForbidden } from '../cluster/forbidden.js';
import type { OptionalReads } from '../cluster/optional-reads.js';
import { QUOTAS } from '../cluster/well-known.js';
import { isAside, isSent, type Step } from '../intent/step.js';
import { getIn, isEmpty } from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import { formatQuantity, parseQuantity } from '../objects/quantity.js';
import type { Problem } from '../plan/types.js';
import { actionOf, doubted, isRefused, withProblems } from './prediction.js';
import { usageOf, type Usage } from './quota-usage.js';
import { refusalProblem } from './refusals.js';
import type { StoredObjects } from './view.js';
import type { Judges } from './walk.js';

const PURPOSE = {
  what: "whether the changes together fit the namespace's quotas",
  gates: ['pods-exceed-quota', 'quota-exceeded'],
};

/** For one walk through these steps. */
export function quotaCharges(steps: readonly Step[], stored: StoredObjects, optional: OptionalReads): Judges['charge'] {
  // The quotas are read while the dry runs are under way.
  const namespaces = new Set(steps.flatMap(({ ref, submitted }) => (submitted && ref.namespace) ?? []));
  for (const namespace of namespaces) stored.list(QUOTAS, namespace).catch(() => {});
  const ledger = new QuotaLedger();

  return async (judged, view) => {
    const { step, predicted } = judged;
    const { namespace } = step.ref;
    // Hooks come and go, so they hold no lasting share.
    if (!namespace || !predicted || !isSent(step) || step.hook || isRefused(judged)) return judged;
    const listing = view.list(QUOTAS, namespace);
    const quotas = await unlessForbidden(listing);
    if (!quotas) {
      // Only a namespace in which something changes has its quota spent, so only there is a forbidden list a gap.
      if (!isAside(step) && actionOf(step, judged) !== 'unchanged') await optional.ifAllowed(listing, PURPOSE);
      return judged;
    }
    if (quotas.length === 0) return judged;
    const changed = (await view.changed('ResourceQuota')).filter(({ ref }) => ref.namespace === namespace);
    const charged = withProblems(judged, ledger.charge(step, predicted, quotas.filter(isUnscoped)));
    const isUnsure = changed.length > 0 && isRefused(charged);
    return isUnsure
      ? doubted(charged, 'a quota changes earlier in this command, and takes effect a moment later')
      : charged;
  };
}

/** A scoped quota counts only some pods, which cannot be told from here. */
function isUnscoped(quota: KubeObject): boolean {
  return isEmpty(getIn(quota, ['spec', 'scopes'])) && !getIn(quota, ['spec', 'scopeSelector']);
}

/** Each dry run meets an unspent quota. The ledger spends it step by step, as the real run will. */
class QuotaLedger {
  private readonly spent = new Map<string, bigint>();

  /** Charges the step, unless it does not fit. */
  charge(step: Step, predicted: KubeObject, quotas: readonly KubeObject[]): Problem[] {
    if (!step.type) return [];
    const added = growth(usageOf(step.live, step.type.resource), usageOf(predicted, step.type.resource));
    const refusals = quotas.flatMap((quota) => this.excess(quota, added));
    if (refusals.length > 0) return refusals.map((message) => refusalProblem(step, 'quota-exceeded', message));
    for (const [name, amount] of added) {
      const key = `${step.ref.namespace} ${name}`;
      this.spent.set(key, (this.spent.get(key) ?? 0n) + amount);
    }
    return [];
  }

  private excess(quota: KubeObject, usage: Usage): string[] {
    return [...usage].flatMap(([name, amount]) => {
      const limit = getIn(quota, ['spec', 'hard', name]) ?? getIn(quota, ['status', 'hard', name]);
      const hard = parseQuantity(limit);
      const used = parseQuantity(getIn(quota, ['status', 'used', name])) ?? 0n;
      const needed = used + (this.spent.get(`${quota.metadata.namespace} ${name}`) ?? 0n) + amount;
      if (hard === undefined || needed <= hard) return [];
      const sum = formatQuantity(needed, String(limit).endsWith('i'));
      return [
        `the quota "${quota.metadata.name}" allows ${name}=${String(limit)}, and with this command's earlier changes it would reach ${sum}`,
      ];
    });
  }
}

/** Admission charges increases at once; decreases are credited only later, by a controller. */
function growth(before: Usage, after: Usage): Usage {
  const changes = [...after].map(([name, amount]) => [name, amount - (before.get(name) ?? 0n)] as const);
  return new Map(changes.filter(([, amount]) => amount > 0n));
}
