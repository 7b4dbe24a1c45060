/** Faults of the command or its files, which every cluster would meet alike. */
const INPUT_FAULTS = [
  'usage',
  'file-not-found',
  'file-unreadable',
  'invalid-yaml',
  'invalid-manifest',
  'invalid-selector',
  'no-objects',
  'program-not-found',
  'unsupported-driver',
  'unsupported-flag',
  'unsupported-helm',
  'kustomize-failed',
  'download-failed',
];

/** Faults of one cluster, which every part of its plan would meet alike. */
const CLUSTER_FAULTS = ['cluster-unreachable', 'cluster-untrusted', 'unauthorized', 'changed-while-planning'];

/** Planning cannot go on. The message names the file, line or flag at fault; the hint gives the way out. */
export class KplanError extends Error {
  override readonly name = 'KplanError';
  /** Stable, in kebab case: `file-not-found`, `cluster-unreachable`. */
  readonly code: string;
  readonly hint: string | undefined;

  constructor(code: string, message: string, details: { readonly hint?: string; readonly cause?: unknown } = {}) {
    super(message, { cause: details.cause });
    this.code = code;
    this.hint = details.hint;
  }
}

export function isInputFault(error: unknown): boolean {
  return error instanceof KplanError && INPUT_FAULTS.includes(error.code);
}

export function isClusterFault(error: unknown): boolean {
  return error instanceof KplanError && CLUSTER_FAULTS.includes(error.code);
}

export function hasCode(error: unknown, code: string): error is KplanError {
  return error instanceof KplanError && error.code === code;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a Node system error, such as ENOENT. */
export function systemCodeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}
