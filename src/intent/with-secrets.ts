import { counterpartValue } from '../objects/counterpart.js';
import { entriesOf, getIn, omit, own, type Json, type JsonObject, type Place } from '../objects/json.js';
import { keyOf, keyOfObject, type KubeObject } from '../objects/object.js';
import { isSecret } from '../objects/secret.js';
import { escapeRegExp } from '../objects/text.js';
import { leafKeysOf, noteLeaves, type SecretLedger } from '../secrets/ledger.js';
import type { Intent } from './step.js';

/** The planner does not look for text this short inside other text. */
const SHORT = 3;
/** Of an object that is secret as a whole, values this long are also kept out of messages and other objects. */
const TELLING = 8;

/**
 * Tells the planner what came out of Secrets, and what such things replace: an old password is a password too.
 * `markPrefix` starts the labels and annotations that the orchestrator adds, which are no secret.
 */
export function withSecrets(intent: Intent, found: SecretLedger, markPrefix: string): Intent {
  if (found.texts.size + found.values.size + found.objects.size === 0) return intent;
  const ledger = { ...found, texts: new Set(found.texts) };
  const valuePlaces = noteReplacedValues(intent, ledger);
  noteReplacedFields(intent, ledger);
  const secretPlacesIn = finderOf(ledger.texts);
  const quotable = intent.steps
    .filter(({ ref }) => ledger.objects.has(keyOf(ref)) && !isSecret(ref))
    .flatMap(({ desired }) => (desired ? textsInBody(desired) : []))
    .filter((text) => text.length >= TELLING);
  return {
    ...intent,
    secrets: [...(intent.secrets ?? []), ...ledger.texts, ...quotable],
    secretPlaces: {
      inObject: (object) =>
        ledger.objects.has(keyOfObject(object)) ? wholeOf(object, markPrefix) : secretPlacesIn(object),
      inValues: (values) => [...(valuePlaces.get(values) ?? []), ...secretPlacesIn(values)],
    },
  };
}

function bodyOf(object: KubeObject): JsonObject {
  return omit(object, ['apiVersion', 'kind', 'metadata']);
}

function textsInBody(object: KubeObject): string[] {
  return leafKeysOf(bodyOf(object)).map((keys) => String(getIn(object, keys)));
}

/** Gives the places in a value that hold one of these texts. */
function finderOf(texts: ReadonlySet<string>): (value: Json) => readonly Place[] {
  const short = [...texts].filter((text) => text.length <= SHORT && /\w/.test(text)).map(escapeRegExp);
  const asWord = short.length > 0 ? new RegExp(`(?<![\\w./-])(${short.join('|')})(?![\\w./-])`) : undefined;
  return (value) =>
    leafKeysOf(value).filter((keys) => {
      const leaf = getIn(value, keys);
      return typeof leaf !== 'boolean' && (texts.has(String(leaf)) || !!asWord?.test(String(leaf)));
    });
}

/** All but its name, and the orchestrator's marks. */
function wholeOf(object: KubeObject, markPrefix: string): readonly Place[] {
  const written = ['labels', 'annotations'].flatMap((field) =>
    entriesOf(own(object.metadata, field)).flatMap(([key]) =>
      key.startsWith(markPrefix) ? [] : [['metadata', field, key]],
    ),
  );
  return [...Object.keys(bodyOf(object)).map((key) => [key]), ...written];
}

/** Where a Secret feeds a release, a value that is going away may have been one of that Secret's. */
function noteReplacedValues({ releases = [] }: Intent, ledger: SecretLedger): Map<JsonObject, readonly Place[]> {
  const secretPlacesIn = finderOf(ledger.texts);
  const places = new Map<JsonObject, readonly Place[]>();
  for (const { namespace, name, before, after } of releases) {
    const was = before?.values ?? {};
    const is = after?.values ?? {};
    const fromSecrets = ledger.values.get(`${namespace}/${name}`);
    const going = fromSecrets && after ? leafKeysOf(was).filter((keys) => getIn(is, keys) === undefined) : [];
    const secret = [...(fromSecrets ?? []), ...secretPlacesIn(is), ...going];
    for (const keys of secret) noteLeaves(ledger, getIn(was, keys));
    places.set(was, secret).set(is, secret);
  }
  return places;
}

function noteReplacedFields({ steps }: Intent, ledger: SecretLedger): void {
  const secretPlacesIn = finderOf(ledger.texts);
  for (const { desired, live, previous, ref } of steps) {
    if (!desired || isSecret(ref)) continue;
    for (const keys of secretPlacesIn(desired)) {
      const replaced = [live, previous].map((old) => counterpartValue(desired, keys, old) ?? null);
      noteLeaves(ledger, replaced);
    }
  }
}
