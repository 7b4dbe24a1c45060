// The gates that a run is held to, and the cases that kplan.yaml accepts.
import { KplanError } from '../objects/errors.js';
import { suggest } from '../objects/suggest.js';
import { matchesGlob } from '../objects/text.js';
import { GATES, GENERAL_GATES, type Gate } from '../plan/gate-cases.js';
import type { GateCase } from '../plan/types.js';
import { isInScope, type RuleScope } from './rule.js';

export interface Acceptance {
  readonly gate: Gate;
  /** Without one, it accepts only a case that concerns no object. */
  readonly object?: RuleScope;
  /** A glob. Any cluster if absent. */
  readonly cluster?: string;
  readonly reason: string;
}

export interface GatePolicy {
  /** Given by flag, or to the library. */
  readonly given: readonly Gate[];
  readonly inFile: readonly Gate[];
  readonly acceptances: readonly Acceptance[];
  /**
   * The path of a kplan.yaml that was found rather than named. A pull request can edit that file, so neither its rules
   * nor its acceptances open a gate that is given by flag.
   */
  readonly foundFile?: string;
}

/** To accept a warning by its code accepts it under the gate `warning` too. */
export function accepts({ gate, object, cluster }: Acceptance, found: GateCase): boolean {
  const fitsGate = gate === found.gate || gate === found.code;
  const fitsObject = object && found.object ? isInScope(object, found.object, []) : !object && !found.object;
  return fitsGate && fitsObject && (cluster === undefined || matchesGlob(cluster, found.cluster ?? ''));
}

/** `where` names the flag or the key in an error, which has the given code. */
export function gateNamed(word: string, where: string, code: string): Gate {
  const name = word.trim();
  const gate = GATES.find((known) => known === name);
  if (gate) return gate;
  const meant = suggest(name, GATES);
  throw new KplanError(code, `${where}: there is no gate ${JSON.stringify(word)}`, {
    hint: meant ? `Did you mean ${meant}?` : `Use a problem's code, or any of: ${GENERAL_GATES.join(', ')}.`,
  });
}
