import type { MaskSide, MaskStyle } from '../../secrets/mask-pair.js';
import type { LinePattern } from '../line-pattern.js';

export interface HelmDiffOptions {
  /** The release's namespace, which helm-diff also shows for cluster-scoped objects. */
  readonly namespace: string;
  readonly color?: boolean;
  /** Everything when negative or absent. */
  readonly context?: number;
  /** Kinds whose bodies are hidden. */
  readonly suppress?: readonly string[];
  readonly suppressLines?: readonly LinePattern[];
  /** A removed and an added object are one, renamed, if less than this share of their lines changes. */
  readonly findRenames?: number;
  readonly stripTrailingCr?: boolean;
  /** The plan is not masked. */
  readonly showsSecrets?: boolean;
  /** Shows a Secret's data as `stringData`. For a plan that is not masked. */
  readonly decodeSecrets?: boolean;
}

/** helm-diff's masks. */
export const MASK_WORDS: Readonly<Record<MaskSide, string>> = { same: 'REDACTED', old: '--------', new: '++++++++' };

export const byteCountMask: MaskStyle = (side, bytes) => `${MASK_WORDS[side]} # (${bytes} bytes)`;
