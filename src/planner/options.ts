import type { Mode } from '../plan/types.js';
import type { LoadedRules } from '../rules/load.js';
import type { MaskStyle } from '../secrets/mask-pair.js';

/** How any target is planned, whatever the tool. */
export interface PlanOptions extends LoadedRules {
  readonly mode: Mode;
  readonly showSecrets?: boolean;
  /** The credentials are the deployer's, so a permission that they lack fails the command. */
  readonly asDeployer?: boolean;
  /** False leaves out whether the workloads will still run. */
  readonly forecast?: boolean;
  /** For reports that are stored again whenever they differ: leaves out what says which objects were read. */
  readonly omitsStamps?: boolean;
  readonly maskStyle?: MaskStyle;
}
