// The problems of a target as they are listed: errors first, and each thing said once.
import { firstOfEach } from '../objects/grouping.js';
import { keyOf } from '../objects/object.js';
import { isError } from '../plan/problems.js';
import type { Problem } from '../plan/types.js';

/** `consequences` say what follows from the errors, and so stand right after them. */
export function problemList(found: readonly Problem[], consequences: readonly Problem[]): Problem[] {
  // The tool and the server may refuse an object in the same words.
  const errors = firstOfEach(found.filter(isError), sayingOf);
  // The tool may refuse a field that the server would only have dropped.
  const refusedFields = new Set(errors.filter(({ code }) => code === 'unknown-field').map(fieldOf));
  const isMoot = (warning: Problem): boolean =>
    warning.code === 'unknown-field-dropped' && refusedFields.has(fieldOf(warning));
  const warnings = found.filter((problem) => !isError(problem) && !isMoot(problem));
  return [...errors, ...consequences, ...warnings];
}

function sayingOf(problem: Problem): unknown {
  const { object, code, path, message } = problem;
  return object?.name ? JSON.stringify([keyOf(object), code, path, message]) : problem;
}

function fieldOf({ object, path }: Problem): string {
  return JSON.stringify([object && keyOf(object), path]);
}
