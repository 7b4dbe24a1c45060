// Lays a plan's placeholders over what the cluster holds. What the plan kept secret then stays so. Pure.
import { counterpartValue } from '../../objects/counterpart.js';
import { getIn, isList, isObject, mapChildren, type Json } from '../../objects/json.js';
import { holdsMask, MASKS } from '../../plan/placeholders.js';
import { couldBe, hasPlaceholder } from '../placeholders.js';

/** A value that fits its placeholder becomes that. One that does not may still hold the secret, and is masked whole. */
export function asPlanned<T extends Json>(planned: Json | undefined, live: T): T {
  if (typeof planned === 'string' && hasPlaceholder(planned)) {
    if (couldBe(planned, live)) return planned as T;
    return holdsMask(planned) ? (MASKS.same as T) : live;
  }
  if (isList(planned) && isList(live)) {
    return live.map((item, index) => asPlanned(partnerOf(index, live, planned), item)) as Json as T;
  }
  if (!isObject(planned) || !isObject(live)) return live;
  return mapChildren(live, (child, key) => asPlanned(getIn(planned, [key]), child)) as T;
}

/** A masked item is like no live one, so it is looked for by what it could be. */
function partnerOf(index: number, live: readonly Json[], planned: readonly Json[]): Json | undefined {
  const item = live[index] ?? null;
  if (typeof item === 'object') return counterpartValue(live, [index], planned) ?? planned[index];
  if (planned.includes(item)) return item;
  const masked = [planned[index], ...planned].filter(hasPlaceholder).map(String);
  const isUnmatched = (text: string): boolean => !live.some((other) => couldBe(text, other));
  return masked.find((text) => couldBe(text, item)) ?? masked.find(isUnmatched);
}
