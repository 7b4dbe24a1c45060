import type { ConnectionOptions, OpenedCluster } from '../cluster/cluster.js';
import type { OptionalReads } from '../cluster/optional-reads.js';
import type { Arguments, Flags } from '../flags/flags.js';
import type { Host } from '../host/host.js';
import type { Manifest } from '../objects/manifests.js';
import type { Mode } from '../plan/types.js';
import type { Intent, Step } from './step.js';

/** A deploy tool that kplan can stand in front of. */
export interface Tool {
  /** The flags of each verb that can be previewed, global ones included. Aliases are verbs of their own. */
  readonly verbs: Readonly<Record<string, Flags>>;
  /** Checks a command line. Throws for a flag that would alter the result and is not modelled. */
  command(verb: string, args: Arguments, host: Host): ToolCommand;
}

export interface ToolCommand {
  /** From the tool's own flags and environment variables. */
  readonly connection: ConnectionOptions;
  /** Observes the cluster and decides. Called once for each cluster, possibly at the same time. */
  intent(session: Session): Promise<Intent>;
}

export interface Session extends OpenedCluster {
  readonly mode: Mode;
  readonly optional: OptionalReads;
  readonly host: Host;
  /** Leave secrets in the text of errors. */
  readonly showSecrets?: boolean;
  /** The credentials are the deployer's. */
  readonly asDeployer?: boolean;
  /** CRDs that earlier deploys will have created by then. */
  readonly definitions?: readonly Manifest[];
  /** Where Helm keeps the release's records, if not in the cluster's namespace. */
  readonly storageNamespace?: string;
  /** An earlier deploy will have uninstalled the release, whose records are still there. */
  readonly isReleaseGone?: boolean;
  /** As in `Step`. */
  readonly preparedBy?: string;
  /** Dry-runs a step that the intent will probably have. It never throws, and is absent where it would gain nothing. */
  readonly headStart?: (likely: Step) => Promise<void>;
}

export interface CommandLine {
  readonly tool: Tool;
  readonly verb: string;
  readonly args: Arguments;
  /** Those of the guest flags that were given. */
  readonly guests: Arguments;
  /** The names of flags among `args` that kplan knows nothing of. */
  readonly unmodelled: readonly string[];
}
