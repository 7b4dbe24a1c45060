// Reads the server's refusals and warnings into problems with stable codes.
import type { Status } from '../cluster/cluster.js';
import type { Step } from '../intent/step.js';
import type { KubeObject } from '../objects/object.js';
import { formatPath, parsePath } from '../objects/path.js';
import { isSecret } from '../objects/secret.js';
import type { Problem } from '../plan/types.js';
import { immutableProblem, saysImmutable } from './immutable.js';
import { problemOn } from './prediction.js';

const DENIAL = /admission webhook "[^"]*" denied|ValidatingAdmissionPolicy '|policy '.*' with binding '/;

/** The credentials may not make this request. Whoever deploys may well hold others. */
export function lacksPermission({ code, message }: Status): boolean {
  return (
    code === 403 &&
    !DENIAL.test(message) &&
    /cannot \w+ (resource|path)|is forbidden:? ?$|does not have access/.test(message)
  );
}

export function refusesDryRun({ message }: Status): boolean {
  return /admission webhook "[^"]*" does not support dry run/.test(message);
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
  return problemOn(step, 'error', {
    code: 'field-conflict',
    message: `conflict with the field manager "${manager}", which has set the field to something else`,
    path,
    manager,
    hint: 'Take the field over with --force-conflicts, or leave it out of the manifest.',
  });
}

export function unknownField(step: Step, path: string): Problem {
  return problemOn(step, 'error', {
    code: 'unknown-field',
    message: `unknown field ${path}`,
    path,
    hint: "Check its spelling and indentation, or upgrade the kind's definition first.",
  });
}

export function droppedField(step: Step, path: string): Problem {
  const message = `unknown field ${path} will be dropped without an error`;
  return { ...unknownField(step, path), severity: 'warning', code: 'unknown-field-dropped', message };
}

function unknownFieldsIn(message: string): string[] {
  const found = [...message.matchAll(/unknown field \\?"([^"\\]+)|(\.[^\s:]+): field not declared in schema/g)];
  return [...new Set(found.map(([, strict, typed]) => planPath(strict ?? typed ?? '')))];
}

export function problemsOfWarnings(step: Step, warnings: readonly string[]): Problem[] {
  return warnings.map((warning) => {
    const [field] = unknownFieldsIn(warning);
    return field ? droppedField(step, field) : problemOn(step, 'warning', { code: 'server-warning', message: warning });
  });
}

/** `asked` is the object that the request would have made; it shows which fields a vague refusal is about. */
export function problemsOfRefusal(step: Step, status: Status, asked: KubeObject | null): Problem[] {
  const conflicts = conflictsIn(status);
  if (conflicts.length > 0) return conflicts.map((conflict) => conflictProblem(step, conflict));
  const unknown = DENIAL.test(status.message) ? [] : unknownFieldsIn(status.message);
  if (unknown.length > 0) return unknown.map((path) => unknownField(step, path));

  const causes = status.code === 422 && !DENIAL.test(status.message) ? status.causes.filter(({ field }) => field) : [];
  if (causes.length === 0)
    return [problemOn(step, 'error', { ...classify(status), message: tidy(step, status.message) })];
  const problems = causes.map(({ field, message }) => {
    const path = planPath(field);
    if (saysImmutable(message)) return immutableProblem(step, path, asked);
    const text = tidy(step, field === 'patch' ? message : `${path}: ${message}`);
    return problemOn(step, 'error', { ...INVALID, message: text, ...(field !== 'patch' && { path }) });
  });
  return [...new Map(problems.map((problem) => [problem.message, problem])).values()];
}

export const MISSING_NAMESPACE = {
  code: 'missing-namespace',
  hint: 'Create the namespace first (Helm: --create-namespace).',
};
const INVALID = { code: 'invalid-object', hint: 'Correct the manifest.' };

function classify(status: Status): Pick<Problem, 'code' | 'hint'> {
  const { code, reason, message } = status;
  if (/failed calling webhook/.test(message)) {
    return { code: 'webhook-unavailable', hint: 'Bring the webhook back up, or remove its configuration.' };
  }
  if (/(exceeded|failed|unknown for) quota/.test(message))
    return { code: 'quota-exceeded', hint: 'Raise the quota, or ask for less.' };
  if (lacksNamespace(status)) return MISSING_NAMESPACE;
  if (isMalformed(status) || code === 413) return INVALID;
  if (DENIAL.test(message) || code === 403) {
    return { code: 'admission-denied', hint: "Change the object to suit the policy, or ask the policy's owner." };
  }
  if (reason === 'AlreadyExists')
    return { code: 'already-exists', hint: 'Apply or replace it instead, or delete it first.' };
  if (code === 404) return { code: 'not-found', hint: 'Create it first.' };
  if (code === 409)
    return { code: 'stale-object', hint: 'Remove metadata.resourceVersion and metadata.uid from the manifest.' };
  return { code: 'request-refused', hint: "The message is the API server's own." };
}

const LONGEST_VALUE = 120;

/** The server quotes values in its messages: whole objects at times, and for a Secret even parts that no mask would know. */
function tidy(step: Step, message: string): string {
  return message.replace(
    /(Invalid value|Unsupported value|Duplicate value): ("(?:[^"\\]|\\.)*"|\S*\{.*\}(?=: ))|(valueUnstructured)\{.*\}/g,
    (whole, label?: string) => (isSecret(step.ref) || whole.length > LONGEST_VALUE ? (label ?? 'value') : whole),
  );
}
