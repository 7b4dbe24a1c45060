// How one Helm command writes: client-side, server-side, or by replacing.
import { isOn, valueOf, type Arguments } from '../../flags/flags.js';
import type { ReleaseName, RenderedObjects } from './manifest.js';

/** How this command writes. */
export interface WriteMethod {
  readonly release: ReleaseName;
  readonly major: number;
  readonly manager: string;
  readonly serverSide: boolean;
  readonly forceConflicts: boolean;
  readonly forceReplace: boolean;
  /** Hands the fields of earlier client-side writes to the apply manager first. */
  readonly migrates: boolean;
}

/** How a program with Helm's library inside it differs from the helm command. It always applies server-side, by force. */
export interface Embedding {
  readonly manager: string;
  readonly postRender?: (objects: RenderedObjects) => Promise<RenderedObjects>;
  readonly upgradeCrds?: boolean;
  /** Stands for the chart, the values and the flags: renders with the same may be shared between clusters. */
  readonly inputs?: string;
}

export interface MethodFacts {
  readonly release: ReleaseName;
  readonly major: number;
  /** What `--server-side=auto` comes to. */
  readonly auto: boolean;
  readonly migrates: boolean;
}

export function methodOf(
  args: Arguments,
  { release, major, auto, migrates }: MethodFacts,
  embedding: Embedding | undefined,
): WriteMethod {
  const forceReplace = isOn(args, 'force') || isOn(args, 'force-replace');
  if (embedding) {
    return {
      release,
      major: 4,
      manager: embedding.manager,
      serverSide: !forceReplace,
      forceConflicts: !forceReplace,
      forceReplace,
      migrates,
    };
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
