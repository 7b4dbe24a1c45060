// Objects that are created or deleted alike. The first is shown in full, and the others by what sets them apart.
import { groupBy } from '../../objects/grouping.js';
import { groupKindOf } from '../../objects/object.js';
import type { Change } from '../../plan/types.js';
import { shownAfter } from '../rows/change-rows.js';
import { exceptionRows, gistOf, type Gist } from '../rows/object-rows.js';
import type { Row } from '../rows/row.js';
import { lineCount } from '../rows/yaml-lines.js';

export interface Likeness {
  readonly model: Change;
  /** None if only the name differs. */
  readonly rows: readonly Row[];
}

interface Drawn {
  readonly change: Change;
  readonly rows: readonly Row[];
}

/** Looking further back would cost the reader a search, and a large plan its speed. */
const MOST_MODELS = 3;
/** A larger object is abridged, and so cannot stand for another. */
const MOST_LINES = 200;

export function findLikenesses(drawn: readonly Drawn[], context: number): Map<Change, Likeness> {
  const likenesses = new Map<Change, Likeness>();
  const whole = drawn.filter(({ change }) => change.action === 'create' || change.action === 'delete');
  for (const ofKind of groupBy(whole, ({ change }) => `${change.action} ${groupKindOf(change)}`)) {
    if (ofKind.length === 1) continue;
    const models: { readonly change: Change; readonly gist: Gist }[] = [];
    for (const { change, rows } of ofKind) {
      const gist = gistIfSmall(change, context);
      if (!gist) continue;
      const sign = change.action === 'create' ? '+' : '-';
      const [closest] = models
        .slice(-MOST_MODELS)
        .map((model) => ({ model: model.change, rows: exceptionRows(sign, model.gist, gist, context) }))
        .sort((a, b) => a.rows.length - b.rows.length);
      // A list of exceptions is harder to read than the object, so it must be much shorter.
      if (closest && closest.rows.length * 3 <= rows.length) likenesses.set(change, closest);
      else models.push({ change, gist });
    }
  }
  return likenesses;
}

function gistIfSmall(change: Change, context: number): Gist | undefined {
  const object = change.action === 'create' ? shownAfter(change) : change.before;
  if (!object || change.fields.length > 0) return undefined;
  return lineCount(object, false, MOST_LINES) <= MOST_LINES ? gistOf(object, context) : undefined;
}
