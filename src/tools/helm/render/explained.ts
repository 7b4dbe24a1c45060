// Whether a render is the last revision over again, but for what the user has edited. Pure.
import { getIn } from '../../../objects/json.js';
import { leavesOf } from '../../../secrets/leaves.js';
import type { ReleaseRecord } from '../record.js';

type Render = Pick<ReleaseRecord, 'values' | 'manifest' | 'hooks'>;

/** Each costs a pass over the manifest, and many seldom explain it whole. */
const MOST_EDITS = 20;

/**
 * The baseline was rendered at another time. So where the two differ only in the texts of edited values, as after the
 * change of an image tag, the chart draws nothing at random or from the clock.
 */
export function isExplainedBy(baseline: Render, render: Render): boolean {
  const edits = leavesOf(render.values).flatMap(({ keys, text: after }) => {
    const [before] = leavesOf(getIn(baseline.values, keys));
    return before && before.text !== after ? [{ before: before.text, after }] : [];
  });
  let old = textOf(baseline);
  let now = textOf(render);
  if (old === now) return true;
  if (edits.length > MOST_EDITS) return false;
  for (const { before, after } of edits) {
    old = old.replaceAll(before, '\0');
    now = now.replaceAll(after, '\0');
  }
  return old === now;
}

function textOf({ manifest, hooks }: Render): string {
  return `${manifest}\n${hooks}`;
}
