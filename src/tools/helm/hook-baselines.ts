// Pairs each hook with the last revision's, so that what is drawn at random does not read as a change. Pure.
import type { ResolvedManifest } from '../../intent/resolve.js';
import { counterpart } from '../../objects/counterpart.js';
import { differences } from '../../objects/differences.js';
import { getIn, setIn, type Json } from '../../objects/json.js';
import { groupKindOf, keyOf, type KubeObject } from '../../objects/object.js';
import { toPointer } from '../../objects/path.js';

export interface HookBaseline {
  /** The last revision's hook, with this render's values in the place of those that it drew at random. */
  readonly previous: KubeObject | null;
  /** Pointers into the hook, at values that the real run will draw anew. */
  readonly random: readonly string[];
}

export interface HookRenders {
  readonly recorded: readonly ResolvedManifest[];
  readonly rendered: readonly ResolvedManifest[];
  /** From a second render, in the same order. Without one, nothing is random. */
  readonly renderedAgain?: readonly ResolvedManifest[];
}

/** One for each rendered hook, in order. */
export function hookBaselines({ recorded, rendered, renderedAgain = rendered }: HookRenders): HookBaseline[] {
  const predecessors = partnersAmong(recorded, rendered);
  const twins = partnersAmong(renderedAgain, rendered);
  return rendered.map(({ object }, index) => baselineOf(object, twins[index] ?? object, predecessors[index] ?? null));
}

/** By name; or, since a hook's name often holds the revision or a random word, by kind and template. */
function partnersAmong(
  candidates: readonly ResolvedManifest[],
  hooks: readonly ResolvedManifest[],
): (KubeObject | undefined)[] {
  const left = new Set(candidates);
  const take = (fits: (candidate: ResolvedManifest) => boolean): KubeObject | undefined => {
    const found = [...left].find(fits);
    if (found) left.delete(found);
    return found?.object;
  };
  const byName = hooks.map(({ ref }) => (ref.name ? take((other) => keyOf(other.ref) === keyOf(ref)) : undefined));
  return hooks.map(
    ({ ref, source }, index) =>
      byName[index] ?? take((other) => other.source === source && groupKindOf(other.ref) === groupKindOf(ref)),
  );
}

function baselineOf(hook: KubeObject, twin: KubeObject, recorded: KubeObject | null): HookBaseline {
  let previous = recorded;
  const random: string[] = [];
  for (const { beforeKeys: keys, before: drawn = null, after: redrawn } of differences(hook, twin)) {
    if (!keys?.length) continue;
    const oldKeys = recorded ? counterpart(hook, keys, recorded) : undefined;
    if (oldKeys && isEdited(getIn(recorded, oldKeys), drawn, redrawn)) continue;
    random.push(toPointer(keys));
    if (oldKeys) previous = setIn(previous, oldKeys, drawn);
  }
  return { previous, random };
}

/** Two renders a second apart agree on most of a date, and an earlier revision need not. */
const PART_OF_DATE =
  /^(\d{1,4},?|.*\d[-:/]\d\d.*|m=\S+|(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,?)$/;
const TIME_OF_DAY = /\d\d:\d\d/;
/** So many words before or after a time of day may be its date. */
const DATE_WORDS = 4;

/** Whether a value that is partly random, such as a script with a stamp in it, also differs in its steady words. */
function isEdited(recorded: Json | undefined, drawn: Json, redrawn: Json | undefined): boolean {
  if (typeof recorded !== 'string' || typeof drawn !== 'string' || typeof redrawn !== 'string') return false;
  const wordsOf = (text: string): string[] => text.replace(/(-----BEGIN [A-Z ]+-----)[^-]+/g, '$1').split(/[\s"',;&]+/);
  const was = wordsOf(recorded);
  const is = wordsOf(drawn);
  const again = wordsOf(redrawn);
  // A random value may hold spaces of its own, and then no word has a fixed place.
  if (is.length !== again.length) return false;
  const isClock = (word: string, at: number): boolean =>
    PART_OF_DATE.test(word) &&
    is.slice(Math.max(0, at - DATE_WORDS), at + DATE_WORDS + 1).some((near) => TIME_OF_DAY.test(near));
  const isSteady = (word: string, at: number): boolean => word === again[at] && !isClock(word, at);
  return was.length !== is.length || is.some((word, at) => isSteady(word, at) && word !== was[at]);
}
