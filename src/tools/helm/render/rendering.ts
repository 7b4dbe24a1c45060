// The objects that a helm install or upgrade will work with. A chart is rendered twice, to find what it draws anew.
import type { Manifest } from '../../../objects/manifests.js';
import type { Problem } from '../../../plan/types.js';
import type { RenderedObjects } from '../manifest.js';
import type { ReleaseRecord } from '../record.js';
import { sizeProblems } from '../record-size.js';
import { secretsRead, type Reading, type Readings } from '../window/readings.js';
import { dryRun } from './dry-run.js';
import { beginEarlyRender } from './early-render.js';
import { sendAhead } from './large-definitions.js';
import type { RenderRequest } from './request.js';
import { secondRender } from './second-render.js';
import { stageFor } from './staging.js';

export interface Rendering extends RenderedObjects {
  readonly record: ReleaseRecord;
  /** From `crds/`, on an install. */
  readonly definitions: readonly Manifest[];
  readonly major: number;
  /** Still being worked out, beside whatever comes next. */
  readonly sizeProblems: Promise<readonly Problem[]>;
  /** All that the render learnt of the cluster, beyond its kinds and the release. */
  readonly readings: readonly Reading[];
  /** From the Secrets that the chart looked up. */
  readonly secrets: readonly string[];
  /** Why the real render may differ. */
  readonly unverified: string | undefined;
  /** The second render, which is still under way. Undefined if it gives the same. */
  readonly again: Promise<RenderedObjects | undefined>;
}

export async function render(request: RenderRequest, readings: Readings): Promise<Rendering> {
  const stage = stageFor(request, readings);
  const second = secondRender(request, stage);
  const stopEarlyRender = beginEarlyRender(request, stage);
  const first = await dryRun(request, { ...stage, onRendered: second.begin })
    .catch((error: unknown) => {
      second.cancel();
      throw error;
    })
    .finally(stopEarlyRender);
  const { record, allowances } = first;
  const { reader } = await request.stored;
  // Helm has named the objects, so the new ones are read while the manifest is parsed. A patch may yet remove some.
  if (!request.embedding?.postRender) reader.readAhead(first.ownersChecked);
  const objectsOf = async ({ manifest, hooks }: ReleaseRecord): Promise<RenderedObjects> => ({
    manifests: await reader.readGradually(manifest, 'the rendered chart'),
    hooks: reader.read(hooks, 'the rendered hooks'),
  });
  const again = second.otherThan({ record, allowances }).then((other) => other && objectsOf(other));
  again.catch(() => {});

  await sendAhead(record.manifest, request);
  const sizes = sizeProblems(first.json);
  const objects = await objectsOf(record);
  const made = readings.made();
  return {
    ...objects,
    record,
    definitions: await stage.definitions(),
    major: record.applyMethod ? 4 : 3,
    sizeProblems: sizes,
    readings: made,
    secrets: secretsRead(made),
    unverified: doubtAbout(first.ownersChecked.length > objects.manifests.length, made),
    again,
  };
}

function doubtAbout(checksTooMany: boolean, readings: readonly Reading[]): string | undefined {
  if (checksTooMany) return UNFAMILIAR_HELM;
  const looksAhead = readings.some(({ answer }) => answer.isUncertain);
  return looksAhead
    ? 'the chart looks up an object that an earlier deploy writes, and not all of that is known'
    : undefined;
}

/** Helm checks each object's owner once. A version that reads more in that way may have done so for `lookup`. */
const UNFAMILIAR_HELM =
  'this version of Helm reads the cluster in a way that kplan does not know, so lookup may have found too little';
