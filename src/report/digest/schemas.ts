// What definitions of custom resources gain and lose.
import { counted } from '../../objects/text.js';
import type { Change, FieldChange } from '../../plan/types.js';
import { segmentsOf } from '../fields.js';
import { joined, phrase, quote, someQuoted, type Phrase } from '../phrase.js';
import { SCHEMA_KEY, subjectOf } from '../rows/schema-rows.js';
import { countedObjects, type Telling } from './entries.js';

const MOST_FIELDS = 2;
const VERSION = /^spec\.versions\[name=([^\]]+)\](?:\.(storage|served|deprecated))?$/;

export function isDefinition({ kind, apiVersion }: Change): boolean {
  return kind === 'CustomResourceDefinition' && apiVersion.startsWith('apiextensions.k8s.io/');
}

/** Whether the telling of schemas covers the field. */
export function isOfSchema(change: Change, { path }: FieldChange): boolean {
  return isDefinition(change) && (path.includes(`.${SCHEMA_KEY}.`) || VERSION.test(path));
}

function versionNews({ path, after }: FieldChange): Phrase[] {
  const [, name, key] = VERSION.exec(path) ?? [];
  if (!name) return [];
  const version = quote(name);
  if (!key) return [phrase`${after === undefined ? 'loses' : 'gains'} the version ${version}`];
  if (key === 'served') return [phrase`${after ? 'serves' : 'stops serving'} ${version}`];
  if (!after) return [];
  return [phrase`${key === 'storage' ? 'stores' : 'deprecates'} ${version}`];
}

/** Most of the fields of a large upgrade, so they are told apart without reading their paths. */
function isDescription({ path, before, after }: FieldChange): boolean {
  return path.endsWith('.description') && typeof (before ?? after) === 'string';
}

function schemaNews(fields: readonly FieldChange[]): Phrase[] {
  const changes = fields
    .filter((field) => !isDescription(field) && !VERSION.test(field.path))
    .map(({ path, before, after }) => {
      const within = path.slice(path.indexOf(`.${SCHEMA_KEY}.`) + SCHEMA_KEY.length + 2);
      return { before, after, ...subjectOf(segmentsOf(within)) };
    });
  const whole = changes.filter(({ keyword }) => !keyword);
  const lost = whole.filter(({ after }) => after === undefined).map(({ field }) => field);
  const gained = whole.filter(({ after }) => after !== undefined).map(({ field }) => field);
  const constrained = new Set(changes.filter(({ keyword }) => keyword).map(({ field }) => field)).size;
  return [
    ...(lost.length > 0 ? [phrase`loses ${someQuoted(lost, MOST_FIELDS)}`] : []),
    ...(gained.length > 0 ? [phrase`gains ${someQuoted(gained, MOST_FIELDS)}`] : []),
    ...(constrained > 0 ? [[`changes the rules of ${counted(constrained, 'field')}`]] : []),
  ];
}

export const schemas: Telling = {
  find(change) {
    const fields = change.fields.filter((field) => isOfSchema(change, field));
    if (fields.length === 0) return [];
    const news = [...fields.flatMap(versionNews), ...schemaNews(fields)];
    return [news.length > 0 ? joined(news, '; ') : ['changes only descriptions']];
  },
  weigh(change) {
    const telling = change.fields.filter((field) => isOfSchema(change, field) && !isDescription(field));
    const loses = telling.some(
      ({ path, after }) => after === undefined && /(\.properties\.[^.[]+|\[name=[^\]]+\])$/.test(path),
    );
    return Number(loses) + Number(telling.length > 0);
  },
  tell(finding, changes) {
    const [first] = changes;
    const subject = changes.length === 1 ? quote(first.name, first) : phrase`each of ${countedObjects(changes)}`;
    return phrase`${subject} ${finding}`;
  },
};
