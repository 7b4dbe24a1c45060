// Rules that are jq programs.
import { KplanError } from '../objects/errors.js';
import { describeType, equal, isObject } from '../objects/json.js';
import { describeRef, refOf, type KubeObject } from '../objects/object.js';
import type { Sides } from '../objects/sides.js';
import { withIdentityOf } from './hiding.js';
import type { Jq, JqResult, Rule } from './rule.js';

type Filter = Extract<Rule, { type: 'filter' }>;

/** Runs one program over both sides of every pair, in one batch. A pair that it leaves alone is returned as it is. */
export async function filtered(rule: Filter, pairs: readonly Sides[], jq: Jq): Promise<(Sides | null)[]> {
  // Most objects do not change, and go through jq once.
  const sent = pairs.map(({ before, after }) => [before, equal(before, after) ? before : after] as const);
  const inputs = [...new Set(sent.flat())].filter((side) => side !== null);
  const results = inputs.length > 0 ? await jq(rule, inputs) : [];
  const outputs = new Map(inputs.map((input, index) => [input, outputOf(rule, input, results[index])]));
  return pairs.map((pair, index) => {
    const sides = sent[index] ?? [];
    const [before = null, after = null] = sides.map((side) => side && outputs.get(side));
    if (!before && !after) return null;
    // Where the program picks one side only, the change is about what it selects by, so all of it is shown.
    const isSplit = Boolean(before) !== Boolean(pair.before) || Boolean(after) !== Boolean(pair.after);
    const isLeftAlone = before === sides[0] && after === sides[1];
    return isSplit || isLeftAlone ? pair : { before, after };
  });
}

function outputOf(rule: Filter, input: KubeObject, result: JqResult | undefined): KubeObject | null {
  const failure = (fault: string, hint: string): KplanError =>
    new KplanError('invalid-rule', `${rule.label}: ${fault} for ${describeRef(refOf(input))}`, { hint });
  if (!result) throw failure('jq stopped with no result', 'A filter may not use halt or input.');
  if ('error' in result) {
    // yq lets `del(.spec.containers[].image)` pass over an object that has no containers.
    if (rule.lenient || result.error.startsWith('Cannot iterate over null')) return input;
    throw failure(`jq failed with "${result.error}"`, 'Guard it with `if .kind == "…" then … else . end`, or add `?`.');
  }
  const [output, extra] = result.outputs;
  if (output === undefined) return null;
  const hint = 'A filter must give the edited object, as del(…) does, or nothing, as select(…) can.';
  if (extra !== undefined) throw failure('gives several results', hint);
  if (isObject(output)) return withIdentityOf(input, output);
  throw failure(`gives ${describeType(output)}`, hint);
}
