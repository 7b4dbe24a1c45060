import type { Step } from '../intent/step.js';
import { getIn, isEmpty } from '../objects/json.js';
import type { KubeObject } from '../objects/object.js';
import { formatQuantity, parseQuantity } from '../objects/quantity.js';
import { problemOf } from '../plan/problems.js';
import type { Problem } from '../plan/types.js';
import type { Verdict } from './prediction.js';
import { total, usageOf, usageOfPods, type Usage } from './quota-usage.js';

/** Each dry run meets an unspent quota. The ledger spends it step by step, as the real run will. */
export class QuotaLedger {
  private readonly quotas: readonly KubeObject[];
  private readonly spent = new Map<string, bigint>();

  constructor(quotas: readonly KubeObject[]) {
    // A scoped quota counts only some pods, which cannot be told from here.
    this.quotas = quotas.filter(
      (quota) => isEmpty(getIn(quota, ['spec', 'scopes'])) && !getIn(quota, ['spec', 'scopeSelector']),
    );
  }

  /** Charges the step, unless it does not fit. */
  charge(step: Step, { predicted }: Verdict): Problem[] {
    const quotas = this.quotas.filter(({ metadata }) => metadata.namespace === step.ref.namespace);
    // Hooks come and go, so they hold no lasting share.
    if (quotas.length === 0 || !step.type || !predicted || step.hook) return [];
    const details = { object: step.ref, hint: 'Raise the quota, or ask for less.' };
    const own = growth(usageOf(step.live, step.type.resource), usageOf(predicted, step.type.resource));
    const refusals = quotas.flatMap((quota) => this.excess(quota, own, 'own'));
    if (refusals.length > 0) return refusals.map((message) => problemOf('quota-exceeded', message, details));

    const pods = growth(usageOfPods(step.live), usageOfPods(predicted));
    const warnings = quotas.flatMap((quota) => this.excess(quota, pods, 'pods'));
    for (const [account, usage] of [
      ['own', own],
      ['pods', pods],
    ] as const) {
      for (const [name, amount] of usage) {
        const key = `${account} ${step.ref.namespace} ${name}`;
        this.spent.set(key, (this.spent.get(key) ?? 0n) + amount);
      }
    }
    return warnings.map((message) =>
      problemOf('pods-exceed-quota', `some of its pods will not start: ${message}`, details),
    );
  }

  private excess(quota: KubeObject, usage: Usage, account: 'own' | 'pods'): string[] {
    return [...usage].flatMap(([name, amount]) => {
      const limit = getIn(quota, ['status', 'hard', name]);
      const hard = parseQuantity(limit);
      const used = parseQuantity(getIn(quota, ['status', 'used', name])) ?? 0n;
      const needed = used + (this.spent.get(`${account} ${quota.metadata.namespace} ${name}`) ?? 0n) + amount;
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
  return total(
    [...after]
      .map(([name, amount]) => [name, amount - (before.get(name) ?? 0n)] as const)
      .filter(([, amount]) => amount > 0n),
  );
}
