// Which clusters of a fleet are unlike most, and why.
import { groupBy, type Group } from '../../objects/grouping.js';
import { stringifyJson } from '../../objects/json-text.js';
import { keyOf } from '../../objects/object.js';
import { hasChanges, stateOfTarget } from '../../plan/summary.js';
import type { Change, FieldChange, Target } from '../../plan/types.js';
import { shortNameOf } from '../fields.js';
import { changeSignature, deployOf, isNotable, releaseSignature } from '../outline/alike.js';
import { phrase, quote, someJoined, someQuoted, type Phrase } from '../phrase.js';
import { countedObjects, named, type Entry } from './entries.js';

const MOST_CLUSTERS = 3;
const MOST_REASONS = 2;

/** Takes the groups of targets with the same plan, the odd ones first. */
export function oddClusterEntries(groups: readonly Group<Target>[]): Entry[] {
  const byProfile = groupBy(groups, ([first]) => deployOf(first)).filter(isOneDeploy);
  return byProfile.flatMap((ofProfile) => {
    const usual = ofProfile.reduce((most, group) => (group.length >= most.length ? group : most));
    const { profile } = usual[0];
    const under = byProfile.length > 1 && profile ? phrase`, under ${quote(profile)}` : [];
    if (usual.length === 1 && ofProfile.length > 2) {
      const text = phrase`each of ${ofProfile.length} clusters has a plan of its own${under}`;
      return [{ phrase: text, objects: [], targets: ofProfile.flat() }];
    }
    const unlike = usual.length === 1 ? phrase`, unlike ${quote(usual[0].cluster ?? '')}` : [];
    return ofProfile
      .filter((group) => group !== usual)
      .map((targets) => {
        const names = targets.map(({ cluster }) => cluster ?? '');
        const reasons = someJoined(reasonsOf(targets[0], usual[0]), MOST_REASONS, '; ');
        return {
          phrase: phrase`${someQuoted(names, MOST_CLUSTERS)}${under}${unlike}: ${reasons}`,
          objects: [],
          targets,
        };
      });
  });
}

/** A helmfile or a joined plan may deploy quite different things to each cluster. Then none is the odd one. */
function isOneDeploy(groups: readonly Group<Target>[]): boolean {
  const contents = groups.map(([{ changes }]) => new Set(changes.map(({ kind, name }) => `${kind} ${name}`)));
  const all = contents.flatMap((names) => [...names]);
  return contents.some(({ size }) => size === 0) || new Set(all).size < all.length;
}

function reasonsOf(odd: Target, usual: Target): Phrase[] {
  const state = stateOfTarget(odd);
  if (state === 'incomplete') return [['could not be planned in full']];
  if (!usual.complete) return [['could be planned']];
  if (state === 'unchanged' && hasChanges([usual])) return [['nothing to deploy']];
  const differs = (part: (target: Target) => unknown): boolean =>
    stringifyJson(part(odd) ?? null) !== stringifyJson(part(usual) ?? null);
  const isFailing = state === 'fails';
  const drift = odd.drift.length > 0 ? phrase`drift stays in ${countedObjects(odd.drift)}` : ['no drift'];
  const reasons = [
    isFailing !== (stateOfTarget(usual) === 'fails') && [isFailing ? 'fails' : 'succeeds'],
    ...changeReasons(odd, usual),
    differs(({ drift: all }) => all) && drift,
    differs(({ releases }) => releases.map(releaseSignature)) && ['another chart version, or other values'],
    !isFailing && differs(({ problems }) => problems) && ['other problems'],
    differs(({ unchecked }) => unchecked) && ['other things are not checked'],
  ].filter((reason) => reason !== false);
  return reasons.length > 0 ? reasons : [['differs in its problems, its hooks or what is verified']];
}

function changeReasons(odd: Target, usual: Target): Phrase[] {
  const own = odd.changes.filter(isNotable);
  const theirs = new Map(usual.changes.filter(isNotable).map((change) => [keyOf(change), change]));
  const keys = new Set(own.map(keyOf));
  const extra = own.filter((change) => !theirs.has(keyOf(change)));
  const missing = [...theirs].filter(([key]) => !keys.has(key)).map(([, change]) => change);
  const differing = own.flatMap((change) => {
    const model = theirs.get(keyOf(change));
    return model && changeSignature(model) !== changeSignature(change) ? { change, model } : [];
  });
  const ways =
    differing.length > 1
      ? [[`${differing.length} objects change differently`]]
      : differing.map(({ change, model }) => howDifferent(change, model));
  return [
    ...ways,
    ...(extra.length > 0 ? [phrase`also changes ${countedObjects(extra)}`] : []),
    ...(missing.length > 0 ? [phrase`does not change ${countedObjects(missing)}`] : []),
  ];
}

function howDifferent(change: Change, model: Change): Phrase {
  if (change.action !== model.action) return phrase`${named(change)} is to ${change.action}, not to ${model.action}`;
  const lacking = (fields: readonly FieldChange[], others: readonly FieldChange[]): FieldChange[] => {
    const known = new Set(others.map((field) => stringifyJson(field)));
    return fields.filter((field) => !known.has(stringifyJson(field)));
  };
  const names = [...lacking(change.fields, model.fields), ...lacking(model.fields, change.fields)].map(shortNameOf);
  return names.length > 0
    ? phrase`${named(change)} differs in ${someQuoted(names, 3)}`
    : phrase`${named(change)} differs`;
}
