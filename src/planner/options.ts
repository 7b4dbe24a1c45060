import type { Mode } from '../plan/types.js';
import type { GatePolicy } from '../rules/gate-policy.js';
import type { Rules } from '../rules/rules.js';
import type { MaskStyle } from '../secrets/mask-style.js';

/** How any target is planned, whatever the tool. */
export interface PlanOptions {
  readonly mode: Mode;
  readonly showSecrets?: boolean;
  readonly maskStyle?: MaskStyle;
  readonly rules?: Rules;
  /** The rules less those of a kplan.yaml that was only found, where it has any. See `GatePolicy.foundFile`. */
  readonly trustedRules?: Rules;
  readonly gates?: GatePolicy;
}
