export interface HelmDiffOptions {
  /** The release's namespace, which helm-diff also shows for cluster-scoped objects. */
  readonly namespace: string;
  readonly color?: boolean;
  /** Everything when negative or absent. */
  readonly context?: number;
  /** Kinds whose bodies are hidden. */
  readonly suppress?: readonly string[];
  readonly suppressLines?: readonly RegExp[];
  /** A removed and an added object are one, renamed, if less than this share of their lines changes. */
  readonly findRenames?: number;
  readonly stripTrailingCr?: boolean;
  /** Shows a Secret's data as `stringData`. For a plan that is not masked. */
  readonly decodeSecrets?: boolean;
}

/** helm-diff's masks. `same`, `old` and `new` are the sides of secrets/mask-style.ts. */
export const MASK_WORDS = { same: 'REDACTED', old: '--------', new: '++++++++' } as const;

export function byteCountMask(side: keyof typeof MASK_WORDS, bytes: number): string {
  return `${MASK_WORDS[side]} # (${bytes} bytes)`;
}
