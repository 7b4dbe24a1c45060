import { KplanError, messageOf } from '../objects/errors.js';
import { own, type Json } from '../objects/json.js';
import { parseJson } from '../objects/json-text.js';
import { limitExceeded, LIMITS } from '../objects/limits.js';
import { formatPath } from '../objects/path.js';
import { SAVED_PLAN } from './saved-shape.js';
import { FORMAT_VERSION, type Plan } from './types.js';

/** How far the plan's own structure lies above the objects in it. */
const LEVELS_OF_PLAN = 10;

/** Reads what `--out` saved. `source` names it in errors. */
export function parsePlan(text: string, source: string): Plan {
  const value = parsed(text, source);
  const version = own(value, 'formatVersion');
  if (typeof version === 'number' && version > FORMAT_VERSION) {
    throw new KplanError(
      'plan-too-new',
      `${source}: the plan has format version ${version}, which is newer than this kplan reads (version ${FORMAT_VERSION})`,
      { hint: 'Upgrade kplan, or make the plan again with this one.' },
    );
  }
  if (version === undefined) throw notAPlan(source, 'it has no formatVersion');
  if (isDeeperThan(value, LIMITS.nesting + LEVELS_OF_PLAN)) {
    throw limitExceeded(source, `${LIMITS.nesting} levels of nesting`);
  }
  const { data, error } = SAVED_PLAN.safeParse(value);
  if (data) return data;
  const [issue] = error.issues;
  const path = formatPath(issue?.path.filter((key) => typeof key !== 'symbol') ?? []);
  throw notAPlan(source, `${path}: ${issue?.message.replace(/^Invalid \w+: /, '')}`);
}

function parsed(text: string, source: string): Json {
  try {
    return parseJson(text);
  } catch (error) {
    // The parser's message may quote the file, which could be anything, such as a kubeconfig.
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = position && text.slice(0, Number(position)).split('\n').length;
    throw notAPlan(line ? `${source}:${line}` : source, text.trim() ? 'it is not valid JSON' : 'it is empty');
  }
}

function isDeeperThan(value: Json | undefined, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => isDeeperThan(child, levels - 1));
}

function notAPlan(source: string, fault: string): KplanError {
  return new KplanError('invalid-plan', `${source}: not a saved plan: ${fault}`, {
    hint: 'Save one with --out plan.json.',
  });
}
