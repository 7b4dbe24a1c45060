// Reads the server's refusals and warnings into problems with stable codes.
import type { Status } from '../cluster/cluster.js';
import type { Step } from '../intent/step.js';
import type { KubeObject } from '../objects/object.js';
import { formatPath, parsePath } from '../objects/path.js';
import { isSecret } from '../objects/secret.js';
import { problemOf } from '../plan/problems.js';
import type { Problem } from '../plan/types.js';
import { immutableProblem, saysImmutable } from './immutable.js';

const DENIAL = /admission webhook "[^"]*" denied|ValidatingAdmissionPolicy '|policy '.*' with binding '/;

/** The credentials may not make this request. Whoever deploys may well hold others. */
export function lacksPermission({ code, message }: Status): boolean {
  return (
    code === 403 &&
    !DENIAL.test(message) &&
    /cannot \w+ (resource|path)|is forbidden:? ?$|does not have access/.test(message)
  );
}

/** Kubernetes lets no one grant a permission that they lack. */
export function wouldEscalate({ code, message }: Status): boolean {
  return code === 403 && message.includes('attempting to grant RBAC permissions not currently held');
}

/** A webhook or a policy has said no. */
export function isDenial({ message }: Status): boolean {
  return DENIAL.test(message);
}

export function refusesDryRun({ message }: Status): boolean {
  return /admission webhook "[^"]*" does not support dry run/.test(message);
}

export function webhookIsDown({ message }: Status): boolean {
  return message.includes('failed calling webhook');
}

export function lacksNamespace({ code, kind }: Status): boolean {
  return code === 404 && kind === 'namespaces';
}

/** A fault in the object itself, as opposed to a verdict on where it goes or who sends it. */
export function isMalformed({ code, message }: Status): boolean {
  return (
    !DENIAL.test(message) && (code === 422 || code === 400 || /typed patch object|not declared in schema/.test(message))
  );
}

/** The server's spelling of a path (`.spec.containers[name="main"].image`) in the plan's, where it can be read. */
function planPath(field: string): string {
  const mapKey = /^\.?(.*\b(?:labels|annotations|matchLabels|nodeSelector)|data|binaryData)\.(.+)$/.exec(field);
  try {
    return formatPath(mapKey ? [...parsePath(mapKey[1] ?? ''), mapKey[2] ?? ''] : parsePath(field));
  } catch {
    return field.replace(/^\./, '');
  }
}

export interface FieldConflict {
  readonly path: string;
  readonly manager: string;
}

export function conflictsIn({ causes }: Status): FieldConflict[] {
  return causes
    .filter(({ reason }) => reason === 'FieldManagerConflict')
    .map(({ field, message }) => ({ path: planPath(field), manager: /"([^"]*)"/.exec(message)?.[1] ?? '' }));
}

export function conflictProblem(step: Step, { path, manager }: FieldConflict): Problem {
  const message = `conflict with the field manager "${manager}", which has set the field to something else`;
  const hint = 'Take the field over with --force-conflicts, or leave it out of the manifest.';
  return problemOf('field-conflict', message, { object: step.ref, path, manager, hint });
}

const CHECK_FIELD = "Check its spelling and indentation, or upgrade the kind's definition first.";

export function unknownField(step: Step, path: string): Problem {
  return problemOf('unknown-field', `unknown field ${path}`, { object: step.ref, path, hint: CHECK_FIELD });
}

export function droppedField(step: Step, path: string): Problem {
  const message = `unknown field ${path} will be dropped without an error`;
  return problemOf('unknown-field-dropped', message, { object: step.ref, path, hint: CHECK_FIELD });
}

function unknownFieldsIn(message: string): string[] {
  const found = [...message.matchAll(/unknown field \\?"([^"\\]+)|(\.[^\s:]+): field not declared in schema/g)];
  return [...new Set(found.map(([, strict, typed]) => planPath(strict ?? typed ?? '')))];
}

export function problemsOfWarnings(step: Step, warnings: readonly string[]): Problem[] {
  return warnings.map((warning) => {
    const [field] = unknownFieldsIn(warning);
    return field ? droppedField(step, field) : problemOf('server-warning', warning, { object: step.ref });
  });
}

/** `asked` is the object that the request would have made; it shows which fields a vague refusal is about. */
export function problemsOfRefusal(step: Step, status: Status, asked: KubeObject | null): Problem[] {
  const conflicts = conflictsIn(status);
  if (conflicts.length > 0) return conflicts.map((conflict) => conflictProblem(step, conflict));
  const unknown = isDenial(status) ? [] : unknownFieldsIn(status.message);
  if (unknown.length > 0) return unknown.map((path) => unknownField(step, path));

  const causes = status.code === 422 && !isDenial(status) ? status.causes.filter(({ field }) => field) : [];
  if (causes.length === 0) return [refusalProblem(step, codeOf(status), withoutQuotedValues(step, status.message))];
  const problems = causes.map(({ field, message }) => {
    const path = planPath(field);
    if (saysImmutable(message)) return immutableProblem(step, path, asked);
    if (field === 'patch') return refusalProblem(step, 'invalid-object', withoutQuotedValues(step, message));
    return refusalProblem(step, 'invalid-object', withoutQuotedValues(step, `${path}: ${message}`), path);
  });
  return [...new Map(problems.map((problem) => [problem.message, problem])).values()];
}

const HINTS = {
  'webhook-unavailable': 'Bring the webhook back up, or remove its configuration.',
  'quota-exceeded': 'Raise the quota, or ask for less.',
  'missing-namespace': 'Create the namespace first (Helm: --create-namespace).',
  'invalid-object': 'Correct the manifest.',
  'admission-denied': "Change the object to suit the policy, or ask the policy's owner.",
  'already-exists': 'Apply or replace it instead, or delete it first.',
  'not-found': 'Create it first.',
  'stale-object': 'Remove metadata.resourceVersion and metadata.uid from the manifest.',
  'request-refused': "The message is the API server's own.",
} as const;
type RefusalCode = keyof typeof HINTS;

export function refusalProblem(step: Step, code: RefusalCode, message: string, path?: string): Problem {
  return problemOf(code, message, { object: step.ref, path, hint: HINTS[code] });
}

function codeOf(status: Status): RefusalCode {
  const { code, reason, message } = status;
  if (webhookIsDown(status)) return 'webhook-unavailable';
  if (/(exceeded|failed|unknown for) quota/.test(message)) return 'quota-exceeded';
  if (lacksNamespace(status)) return 'missing-namespace';
  if (isMalformed(status) || code === 413) return 'invalid-object';
  if (isDenial(status) || code === 403) return 'admission-denied';
  if (reason === 'AlreadyExists') return 'already-exists';
  if (code === 404) return 'not-found';
  return code === 409 ? 'stale-object' : 'request-refused';
}

const LONGEST_VALUE = 120;

/** The server quotes values in its messages: whole objects at times, and for a Secret even parts that no mask would know. */
function withoutQuotedValues(step: Step, message: string): string {
  return message.replace(
    /(Invalid value|Unsupported value|Duplicate value): ("(?:[^"\\]|\\.)*"|\S*\{.*\}(?=: ))|(valueUnstructured)\{.*\}/g,
    (whole, label?: string) => (isSecret(step.ref) || whole.length > LONGEST_VALUE ? (label ?? 'value') : whole),
  );
}
