// Gathers what is secret in one target, from its objects and its Helm values.
import { getIn, isList, isObject, type Json, type JsonObject } from '../objects/json.js';
import type { KubeObject, Ref } from '../objects/object.js';
import { isSecret } from '../objects/secret.js';
import { fromBase64 } from '../objects/text.js';
import { contentsOf, travellingSecretsOf, withDecoded } from './contents.js';
import { evidentSecretsIn } from './evident.js';
import { leavesOf, type Leaf } from './leaves.js';
import { copiedLines } from './lines.js';
import { isDigestAt, mayHoldEvidentSecrets, secretPlacesIn } from './places.js';
import { PUBLIC_FIELD, publicAmong } from './public-words.js';
import { occurringIn } from './search.js';
import { textOf } from './span.js';
import { SHORTEST_SKELETON, skeletonOf, spellingsOf } from './spellings.js';
import { SHORTEST_EMBEDDED } from './text.js';

interface SecretSources {
  /** Every state of every object. */
  readonly objects: readonly KubeObject[];
  readonly values: readonly JsonObject[];
  /** Known to be secret for some other reason. */
  readonly texts: readonly string[];
  /** Of the plan's objects. */
  readonly names: readonly Ref[];
}

export interface KnownSecrets {
  /** Secret wherever they turn up. */
  readonly texts: readonly string[];
  /** The names of Secrets that are in the plan, or that its objects refer to. */
  readonly secretNames: ReadonlySet<string>;
  /** Whether a Helm value is secret as a whole. */
  isSecretValue(leaf: Leaf): boolean;
}

const SHORTEST_TRACED = 4;

export function knownSecrets({ objects, values, texts, names }: SecretSources): KnownSecrets {
  const distinct = [...new Set(objects)];
  const secrets = distinct.filter(isSecret);
  const others = distinct.filter((object) => !isSecret(object) && mayHoldEvidentSecrets(object));
  const contents = secrets.flatMap(contentsOf);
  const survey = surveyOf([...others, ...values, ...secrets.map(({ metadata }) => metadata)]);
  const secretNames = new Set([...survey.secretNames, ...secrets.map(({ metadata }) => metadata.name)]);
  const leaves = values.flatMap((tree) => leavesOf(tree));

  const stored = new Set([...contents.map(({ text }) => text), ...texts]);
  const traced = tracedInto([...new Set(contents.map(({ text }) => text))], leaves);
  const isStored = (text: string): boolean => stored.has(text) || stored.has(fromBase64(text) || text);
  const isPlainWord = (text: string): boolean => text.length < SHORTEST_EMBEDDED || /^[a-z]{1,12}$/.test(text);
  const travels = ({ text, isLabelledSecret }: Leaf): boolean =>
    isLabelledSecret || (!isPlainWord(text) && (isStored(text) || traced.has(text)));

  const candidates = new Set([
    ...secrets.flatMap(travellingSecretsOf),
    ...leaves.filter(travels).map(({ text }) => text),
    ...evidentTextsIn(others, survey.strings, secretNames).filter((text) => !isPlainWord(text)),
    ...texts,
  ]);
  const publicText = { names, keys: contents.map(({ key }) => key), fields: survey.publicFields };
  const harmless = publicAmong([...candidates, ...traced], publicText);
  const whole = [...candidates].filter((text) => !harmless.has(text));
  return {
    texts: [...whole, ...copiedLines(whole, survey.strings)],
    secretNames,
    isSecretValue: ({ text, isLabelledSecret }) =>
      isLabelledSecret || isStored(text) || (traced.has(text) && !harmless.has(text)),
  };
}

interface SurveyedStrings {
  readonly strings: Set<string>;
  readonly publicFields: Set<string>;
  readonly secretNames: Set<string>;
}

/** One walk over everything, since most strings are the same in each state of an object. */
function surveyOf(trees: readonly Json[]): SurveyedStrings {
  const survey: SurveyedStrings = { strings: new Set(), publicFields: new Set(), secretNames: new Set() };
  const visit = (value: Json | undefined, key: string, parentKey: string): void => {
    if (isList(value)) return value.forEach((item) => visit(item, key, parentKey));
    if (isObject(value)) {
      for (const field in value) if (field !== 'managedFields') visit(value[field], field, key);
      return;
    }
    if (typeof value === 'string') survey.strings.add(value);
    if (PUBLIC_FIELD.test(key)) survey.publicFields.add(String(value));
    const isSecretName = key === 'secretName' || (key === 'name' && /secret(Key)?Ref|PullSecrets/.test(parentKey));
    if (isSecretName) survey.secretNames.add(String(value));
  };
  for (const tree of trees) visit(tree, '', '');
  return survey;
}

/** A secret that says what it is in one place may be copied to another, where nothing does. */
function evidentTextsIn(
  objects: readonly KubeObject[],
  strings: Iterable<string>,
  names: ReadonlySet<string>,
): string[] {
  const inPlaces = objects.flatMap((object) =>
    secretPlacesIn(object, names)
      .filter((keys) => !isDigestAt(object, keys))
      .flatMap((keys) => leavesOf(getIn(object, keys)).map(({ text }) => text)),
  );
  const inStrings = [...strings].flatMap((text) =>
    evidentSecretsIn(text, names).flatMap((span) => withDecoded(textOf(text, span))),
  );
  return [...inPlaces, ...inStrings];
}

/** The values that are part of what some Secret holds, in any spelling. */
function tracedInto(contents: readonly string[], leaves: readonly Leaf[]): Set<string> {
  const texts = [...new Set(leaves.map(({ text }) => text))].filter(({ length }) => length >= SHORTEST_TRACED);
  if (texts.length === 0 || contents.length === 0) return new Set();
  // Credentials are often encoded once more inside a Secret, as in a Docker config.
  const inner = contents.flatMap((text) => text.match(/[A-Za-z\d+/]{12,}=*/g)?.map(fromBase64) ?? []);
  const haystacks = [...contents, ...inner];
  const spelled = occurringIn(haystacks, texts.flatMap(spellingsOf), SHORTEST_TRACED);
  const escapable = texts.filter((text) => /[^\w.-]/.test(text)).map(skeletonOf);
  const loosely = occurringIn(escapable.length > 0 ? haystacks.map(skeletonOf) : [], escapable, SHORTEST_SKELETON);
  const isTraced = (text: string): boolean =>
    spellingsOf(text).some((spelling) => spelled.has(spelling)) || loosely.has(skeletonOf(text));
  return new Set(texts.filter(isTraced));
}
