// Runs the rules that are jq programs.
import type { Host } from '../host/host.js';
import { jqRunner, type JqOutput } from '../host/jq.js';
import { KplanError, messageOf } from '../objects/errors.js';
import { isList } from '../objects/json.js';
import { parseJson, stringifyJson } from '../objects/json-text.js';
import type { Jq, JqResult, Rule } from './rule.js';

const BASE_LIMIT_MS = 10_000;
/** jq gets through about ten megabytes a second, so this is ample on a slow machine too. */
const MS_PER_MEGABYTE = 2000;

/** Compiles each program first, so that a broken one is reported before any cluster is read. */
export async function jqFor(rules: readonly Rule[], host: Host): Promise<Jq> {
  const runJq = jqRunner(host);
  const run = async ({ label }: Rule, program: string, input: string): Promise<JqOutput> => {
    const ms = BASE_LIMIT_MS + Math.floor(input.length / 1e6) * MS_PER_MEGABYTE;
    const hint = 'Look for a loop with no end, in repeat, while, until, range or a recursive def.';
    const error = new KplanError('rule-timeout', `${label}: stopped after ${ms / 1000} s`, { hint });
    return runJq(program, input, { ms, error }).catch((cause: unknown) => {
      host.signal.throwIfAborted();
      if (cause instanceof KplanError) throw cause;
      throw new KplanError('invalid-rule', `${label}: jq gave up: ${messageOf(cause)}`, { hint, cause });
    });
  };

  for (const rule of rules.filter((candidate) => candidate.type === 'filter')) {
    // With no input, jq only compiles.
    const { exitCode, stderr } = await run(rule, rule.program, '');
    if (exitCode === 0) continue;
    const fault = /^jq: error: (.*?)(?: at <top-level>.*)?$/m.exec(stderr)?.[1] ?? stderr.trim();
    throw new KplanError('invalid-rule', `${rule.label}: ${fault}`, {
      hint: 'A filter is a jq program, such as del(.metadata.annotations["example.com/stamp"]).',
    });
  }

  return async (rule, inputs) => {
    // One line for each input: `true` if it is unchanged, a list of outputs, or an error's text.
    const program = `.[] | . as $__input | try ([limit(2; ${rule.program}\n)] | if . == [$__input] then true end) catch tostring`;
    const { stdout } = await run(rule, program, stringifyJson(inputs));
    return stdout.split('\n').flatMap((line, index): JqResult[] => {
      if (line === '') return [];
      const result = parseJson(line);
      if (typeof result === 'string') return [{ error: result }];
      return [{ outputs: isList(result) ? result : [inputs[index] ?? null] }];
    });
  };
}
