// How one Helm command writes: client-side, server-side, or by replacing.
import { isOn, valueOf, type Arguments } from '../../flags/flags.js';
import type { Manifest } from '../../objects/manifests.js';
import type { ReleaseName, RenderedObjects } from './manifest.js';

export interface WriteMethod {
  readonly release: ReleaseName;
  /** Where the records go, if not to the release's namespace. */
  readonly storageNamespace?: string;
  readonly major: number;
  readonly manager: string;
  readonly serverSide: boolean;
  readonly forceConflicts: boolean;
  readonly forceReplace: boolean;
  /** Hands the fields of earlier client-side writes to the apply manager first. */
  readonly migrates: boolean;
}

/** How a program with Helm's library inside it differs from the helm command. Server-side, it applies by force. */
export interface Embedding {
  readonly manager: string;
  readonly postRender?: (objects: RenderedObjects) => Promise<RenderedObjects>;
  /** Of its Helm; 4 by default. */
  readonly major?: number;
  /** By default it applies server-side, unless it is told to replace. `auto` follows the last revision. */
  readonly serverSide?: boolean | 'auto';
  readonly upgradeCrds?: boolean;
  /** Client-side, it replaces the definitions of `crds/` that exist. */
  readonly replacesCrds?: boolean;
  readonly markDefinitions?: (definitions: readonly Manifest[]) => Manifest[];
  /** It takes a pending revision for one that has failed. */
  readonly unlocksPending?: boolean;
  /** Where the command asks for a rollback, it uninstalls the release. */
  readonly undoesByUninstall?: boolean;
  /** Stands for the chart, the values and the flags: renders with the same may be shared between clusters. */
  readonly inputs?: string;
}

interface MethodFacts extends Pick<WriteMethod, 'release' | 'storageNamespace'> {
  readonly major: number;
  /** What `--server-side=auto` comes to. */
  readonly auto: boolean;
  readonly migrates: boolean;
}

export function methodOf(
  args: Arguments,
  { release, storageNamespace, major, auto, migrates }: MethodFacts,
  embedding: Embedding | undefined,
): WriteMethod {
  const forceReplace = isOn(args, 'force') || isOn(args, 'force-replace');
  if (embedding) {
    const { manager, serverSide: chosen = !forceReplace } = embedding;
    const serverSide = chosen === 'auto' ? auto : chosen;
    const forcing = { forceConflicts: serverSide, forceReplace: forceReplace && !serverSide };
    return { release, storageNamespace, major: embedding.major ?? 4, manager, serverSide, ...forcing, migrates };
  }
  const asked = valueOf(args, 'server-side') ?? 'auto';
  const serverSide = major > 3 && (asked === 'auto' ? auto : asked === 'true');
  return {
    release,
    major,
    manager: 'helm',
    serverSide,
    forceConflicts: isOn(args, 'force-conflicts'),
    forceReplace,
    migrates,
  };
}
