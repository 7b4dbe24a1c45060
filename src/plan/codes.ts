// The code of every problem that a plan can hold. The manual says what each means.

/** The command will fail. A few are only warnings where kplan cannot be sure. */
export const FAILURE_CODES = [
  'admission-denied',
  'already-exists',
  'duplicate-object',
  'field-conflict',
  'immutable-field',
  'incompatible-flags',
  'invalid-object',
  'kapp-refuses',
  'missing-kind',
  'missing-namespace',
  'namespace-mismatch',
  'not-found',
  'not-in-release',
  'operation-in-progress',
  'ownership',
  'patch-failed',
  'permission-denied',
  'profile-conflict',
  'quota-exceeded',
  'release-exists',
  'release-not-found',
  'release-too-large',
  'request-refused',
  'revision-not-found',
  'stale-object',
  'unknown-field',
  'webhook-unavailable',
] as const;

export const WARNING_CODES = [
  'admission-changes',
  'app-not-found',
  'claim-in-use',
  'cluster-not-ready',
  'cluster-paused',
  'config-not-reloaded',
  'crds-not-upgraded',
  'deleted-before-refusal',
  'deletes-foreign-object',
  'dependency-pending',
  'deployed-once',
  'diff-may-fail',
  'dry-run-forbidden',
  'edit-has-no-effect',
  'eviction-blocked',
  'finalizer-holds',
  'flag-not-modelled',
  'flag-not-used',
  'kapp-skips-update',
  'kapp-stops-early',
  'kapp-waits',
  'list-forbidden',
  'no-cluster-selected',
  'pods-isolated',
  'random-value',
  'release-handed-over',
  'release-not-deployed',
  'release-object-missing',
  'reinstall-follows',
  'releases-not-reached',
  'report-stale',
  'rollback-follows',
  'rule-unmatched',
  'secret-key-stays',
  'server-warning',
  'signature-unchecked',
  'stale-api-version',
  'stale-unchecked',
  'stops-matching',
  'unknown-field-dropped',
  'unknown-profile-field',
  'values-kept',
] as const;

/** Something will stop working. Each is a warning, unless the command waits for that object. */
export const BREAK_CODES = [
  'container-invalid',
  'missing-backend',
  'missing-reference',
  'missing-scale-target',
  'no-endpoints',
  'pod-refused',
  'pod-unschedulable',
  'pods-exceed-quota',
] as const;

/** Someone else holds what the command wants. */
export const CONFLICT_CODES: readonly string[] = ['field-conflict', 'profile-conflict'];

/** Of a complete target. One that is incomplete has the code of the error that stopped it. */
export const PROBLEM_CODES = [...FAILURE_CODES, ...WARNING_CODES, ...BREAK_CODES] as const;
export type ProblemCode = (typeof PROBLEM_CODES)[number];
