// An object that comes or goes whole.
import { differences } from '../../objects/differences.js';
import { getIn, isEmpty, isObject, listAt, objectAt, omit, type JsonObject } from '../../objects/json.js';
import type { KubeObject } from '../../objects/object.js';
import { formatPath } from '../../objects/path.js';
import { counted } from '../../objects/text.js';
import { visible } from '../visible.js';
import { presentIn } from '../wording.js';
import { withoutDefaults } from './defaults.js';
import { gapRow, type Row } from './row.js';
import { isLargeSchema, SCHEMA_KEY } from './schema-rows.js';
import { wholeRows } from './value-rows.js';

/** What a chart stamps on each of its objects. Where there are many, they bury what is particular to the object. */
const STANDARD_KEY = /^(app\.kubernetes\.io\/|helm\.sh\/chart$|meta\.helm\.sh\/release-)/;
const MOST_STANDARD_KEYS = 5;
/** Helm itself adds these three to everything. */
const HELM_KEY = /^(app\.kubernetes\.io\/managed-by$|meta\.helm\.sh\/release-)/;

export interface Gist {
  /** The object without what its header has said already, and without what is folded. */
  readonly body: JsonObject;
  /** `9 standard labels and annotations` */
  readonly folded: readonly string[];
}

/** Of a definition too large to read: what kind it defines, and in which versions. Undefined for any other object. */
function outlineOfDefinition(object: KubeObject, context: number): KubeObject | undefined {
  const versions = listAt(object, 'spec', 'versions').filter(isObject);
  const isLarge = versions.some((version) =>
    isLargeSchema(SCHEMA_KEY, getIn(version, ['schema', SCHEMA_KEY]), context),
  );
  if (!isLarge) return undefined;
  const spec = {
    ...omit(objectAt(object, 'spec'), ['group']),
    names: { kind: getIn(object, ['spec', 'names', 'kind']) },
    versions: versions.map((version) => omit(version, ['schema', 'subresources', 'additionalPrinterColumns'])),
  };
  return { ...object, spec };
}

export function gistOf(whole: KubeObject, context: number): Gist {
  const definition = outlineOfDefinition(whole, context);
  const { object, count: defaults } =
    context === Infinity ? { object: whole, count: 0 } : withoutDefaults(definition ?? whole);
  const maps = ['labels', 'annotations'].map((field) => [field, objectAt(object.metadata, field)] as const);
  const keys = maps.flatMap(([, map]) => Object.keys(map).filter((key) => STANDARD_KEY.test(key)));
  const standard = keys.length > MOST_STANDARD_KEYS ? keys : keys.filter((key) => HELM_KEY.test(key));
  const folds = standard.length > Math.max(2, context);
  const metadata = {
    ...omit(object.metadata, ['name', 'namespace', 'labels', 'annotations']),
    ...Object.fromEntries(
      maps.map(([field, map]) => [field, omit(map, folds ? standard : [])]).filter(([, map]) => !isEmpty(map)),
    ),
  };
  return {
    body: { ...(!isEmpty(metadata) && { metadata }), ...omit(object, ['apiVersion', 'kind', 'metadata']) },
    folded: presentIn([
      folds && `${standard.length} standard labels and annotations`,
      defaults > 0 && counted(defaults, 'default value'),
      definition && 'its schemas, columns and other names',
    ]),
  };
}

export function objectRows(sign: '+' | '-', object: KubeObject, context: number): Row[] {
  const { body, folded } = gistOf(object, context);
  return [
    ...(folded.length > 0 ? [gapRow('', folded.join(', '))] : []),
    ...(isEmpty(body) ? [] : wholeRows(sign, '', body, context)),
  ];
}

/** What sets an object apart from another that is shown in full. */
export function exceptionRows(sign: '+' | '-', model: Gist, other: Gist, context: number): Row[] {
  return differences(model.body, other.body).flatMap(({ path, after, reordered }): Row[] => {
    const where = visible(formatPath(path));
    if (after === undefined) return [{ sign: ' ', text: `no ${where}` }];
    return wholeRows(sign, reordered ? `${where}, in the order:` : `${where}:`, after, context);
  });
}
