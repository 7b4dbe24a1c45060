// What roles newly allow, and what is newly open to the outside.
import { groupBy } from '../../objects/grouping.js';
import { listAt, own, stringAt, type Json } from '../../objects/json.js';
import { wideningOf, type Grant } from '../../objects/rbac.js';
import type { Change } from '../../plan/types.js';
import { joined, phrase, plainText, quote, someJoined, someQuoted, type Phrase } from '../phrase.js';
import { countedObjects, named, type Telling } from './entries.js';

const MOST_THINGS = 2;
const MOST_CLAUSES = 2;

/** `secrets`, `deployments.apps`, `secrets named tls`, `/metrics` */
function thingOf({ apiGroups, resources, resourceNames, nonResourceURLs }: Grant): string {
  const [resource, ...subresource] = (resources ?? nonResourceURLs ?? '').split('/');
  const name = [apiGroups ? `${resource}.${apiGroups}` : resource, ...subresource].join('/');
  return resourceNames ? `${name} named ${resourceNames}` : name;
}

/** Wildcards and Secrets are named before the rest is counted. */
function gravityOf(text: string): number {
  return Number(/\*|cluster-admin/.test(text)) * 2 + Number(/(^| )secrets\b/.test(text));
}

/** Verbs that go together, and the word for them. */
const VERB_SETS = { read: ['get', 'list', 'watch'], write: ['create', 'update', 'patch', 'delete'] };

function verbsText(grants: readonly Grant[]): string {
  const verbs = [...new Set(grants.map((grant) => grant.verbs ?? ''))];
  const whole = Object.entries(VERB_SETS).filter(([, set]) => set.every((verb) => verbs.includes(verb)));
  const others = verbs.filter((verb) => !whole.some(([, set]) => set.includes(verb)));
  return [...whole.map(([word]) => word), ...others].join(', ');
}

/** `get, list on pods, services`, for each set of verbs. */
function grantClauses(grants: readonly Grant[]): Phrase[] {
  const things = groupBy(grants, thingOf)
    .map((same) => ({ name: thingOf(same[0]), verbs: verbsText(same) }))
    .sort((a, b) => gravityOf(`${b.verbs} ${b.name}`) - gravityOf(`${a.verbs} ${a.name}`));
  return groupBy(things, ({ verbs }) => verbs).map((same) => {
    const names = same.map(({ name }) => name);
    return phrase`${quote(same[0].verbs)} on ${someQuoted(names, MOST_THINGS)}`;
  });
}

function subjectText(subject: Json): string {
  const name = [stringAt(subject, 'namespace'), stringAt(subject, 'name')].filter(Boolean).join('/');
  return `${stringAt(subject, 'kind')} ${name}`;
}

function newlyAllowed({ before, after }: Change): Phrase {
  if (!after) return ['more than before'];
  const { subjects, selectors, aggregations, grants } = wideningOf(before, after);
  const role = quote(`${stringAt(after, 'roleRef', 'kind')} ${stringAt(after, 'roleRef', 'name')}`);
  const clauses = [
    ...(subjects.length > 0 ? [phrase`${role} to ${someQuoted(subjects.map(subjectText), MOST_THINGS)}`] : []),
    ...(selectors.length > 0 ? [['the rules of further roles']] : []),
    ...(aggregations.length > 0 ? [phrase`its rules to others, by ${someQuoted(aggregations, MOST_THINGS)}`] : []),
    ...grantClauses(grants),
  ];
  if (clauses.length === 0) return ['more than before'];
  const shown = joined(clauses.slice(0, MOST_CLAUSES), '; ');
  return clauses.length > MOST_CLAUSES ? phrase`${shown}; and more` : shown;
}

export const permissions: Telling = {
  find: (change) => (change.effects.includes('widens-rbac') ? [newlyAllowed(change)] : []),
  weigh: (change) => gravityOf(plainText(newlyAllowed(change))),
  tell: (finding, changes) => phrase`${someJoined(changes.map(named), 2)}: ${finding}`,
};

function wayIn({ kind, after }: Change): Phrase {
  if (kind === 'Ingress') {
    const hosts = listAt(after, 'spec', 'rules').map((rule) => stringAt(rule, 'host') ?? '*');
    return someQuoted(hosts.length > 0 ? hosts : ['*'], MOST_THINGS);
  }
  const addresses = listAt(after, 'spec', 'externalIPs').map(String);
  const ways = someQuoted([stringAt(after, 'spec', 'type') ?? 'ClusterIP', ...addresses], MOST_THINGS);
  const numbers = new Set(listAt(after, 'spec', 'ports').map((port) => String(own(port, 'port'))));
  const ports = [...numbers].map((number) => quote(number));
  return ports.length > 0 ? phrase`${ways}, on port ${someJoined(ports, 4)}` : ways;
}

export const exposures: Telling = {
  find: (change) => (change.effects.includes('exposes-service') ? [wayIn(change)] : []),
  tell: (finding, changes) => phrase`${countedObjects(changes)}: ${finding}`,
};
