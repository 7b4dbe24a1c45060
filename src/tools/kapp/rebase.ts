// What kapp would PUT for an object that exists, and whether it would bother.
import { equal, getIn, removeIn, setIn } from '../../objects/json.js';
import type { KubeObject } from '../../objects/object.js';
import { isSecret } from '../../objects/secret.js';
import type { KappConfig, RebaseRule } from './config.js';
import { placesOf, type FieldPath } from './field-path.js';
import { fingerprint, originalOf, withoutHistory } from './history.js';
import { annotationOf } from './marks.js';

/** The objects that a rule may read, under kapp's names for them. */
export type Sources = Readonly<Record<'new' | 'existing' | '_current', KubeObject>>;

/** Evaluates a ytt rule; undefined where there is no ytt. `isMasked` says that the object holds secrets. */
export type Overlay = (
  rule: Extract<RebaseRule, { type: 'ytt' }>,
  sources: Sources,
  isMasked: boolean,
) => Promise<KubeObject | undefined>;

export interface Rebaser {
  readonly config: KappConfig;
  readonly overlay: Overlay;
  /** `--diff-against-last-applied` */
  readonly againstLastApplied: boolean;
}

export interface Rebased {
  readonly object: KubeObject;
  /** A ytt rule matched, and could not be run. */
  readonly lacksYtt: boolean;
}

export interface LiveComparison extends Rebased {
  readonly differs: boolean;
}

/**
 * While an object is as kapp left it, kapp compares the input with the last input, so that the server's defaults are
 * no reason to write. Once anyone has edited it, kapp compares with the live object.
 */
export async function compareWithLive(live: KubeObject, input: KubeObject, rebaser: Rebaser): Promise<LiveComparison> {
  const comparable = (object: KubeObject): KubeObject => without(withoutHistory(object), rebaser.config.excluded);
  const onto = rebaser.againstLastApplied ? live : comparable(live);
  const rebased = await rebase(onto, comparable(input), rebaser);
  const original = rebaser.againstLastApplied ? originalOf(live) : null;
  let baseline = live;
  if (original) {
    const stored = comparable(without(live, rebaser.config.excludedFromHistory));
    const sent = await rebase(stored, comparable(original), rebaser);
    const isUntouched = fingerprint(stored, sent.object) === annotationOf(live, 'original-diff-md5');
    if (isUntouched) baseline = (await rebase(live, comparable(original), rebaser)).object;
  }
  return { ...rebased, differs: !equal(comparable(baseline), rebased.object) };
}

export function without(object: KubeObject, paths: readonly FieldPath[]): KubeObject {
  return paths.reduce((rest, path) => placesOf(rest, path).reduce(removeIn, rest), object);
}

async function rebase(live: KubeObject, input: KubeObject, { config, overlay }: Rebaser): Promise<Rebased> {
  let object = input;
  let lacksYtt = false;
  const isMasked = isSecret(input) || config.maskRules.some(({ matches }) => matches(input) || matches(live));
  for (const rule of config.rebaseRules) {
    if (!rule.matches(object)) continue;
    const sources = { new: input, existing: live, _current: object };
    const edited = rule.type === 'ytt' ? await overlay(rule, sources, isMasked) : applyRule(rule, sources);
    lacksYtt ||= edited === undefined;
    object = edited ?? object;
  }
  return { object, lacksYtt };
}

function applyRule(rule: Exclude<RebaseRule, { type: 'ytt' }>, sources: Sources): KubeObject {
  const { _current: current, existing } = sources;
  if (rule.type === 'built-in') return rule.edit(current, existing);
  if (rule.type === 'remove') return without(current, [rule.path]);
  const donors = rule.sources.flatMap((name) => (Object.hasOwn(sources, name) ? sources[name as keyof Sources] : []));
  return placesOf(current, rule.path, donors).reduce((object, keys) => {
    const value = donors.map((donor) => getIn(donor, keys)).find((found) => found !== undefined);
    return value === undefined ? object : setIn(object, keys, value);
  }, current);
}
