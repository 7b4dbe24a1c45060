// The objects that a helm install or upgrade will work with. A chart is rendered twice, to find what it draws anew.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Manifest } from '../../../objects/manifests.js';
import type { Problem } from '../../../plan/types.js';
import type { ReleaseRecord } from '../record.js';
import { sizeProblems } from '../record-size.js';
import type { Kind } from '../window/dialogue.js';
import { secretsRead, type Reading, type Readings } from '../window/readings.js';
import type { Scene } from '../window/scene.js';
import { dryRun } from './dry-run.js';
import type { RenderRequest } from './request.js';
import { stageFor, type Stage } from './staging.js';

export interface RenderedObjects {
  readonly manifests: readonly Manifest[];
  readonly hooks: readonly Manifest[];
}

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
  const { host } = request.session;
  const stage = stageFor(request, readings);
  const second = secondRender(request, stage);
  const first = await dryRun(request, { ...stage, onRendered: second.begin }, host).catch((error: unknown) => {
    second.cancel();
    throw error;
  });
  const { record } = first;
  const { baseline, reader } = await request.stored;
  const objectsOf = async ({ manifest, hooks }: ReleaseRecord): Promise<RenderedObjects> => ({
    manifests: await reader.readGradually(manifest, 'the rendered chart'),
    hooks: reader.read(hooks, 'the rendered hooks'),
  });

  // What equals the last render, made at another time, draws nothing anew.
  const isSteady = baseline !== undefined && rendersAlike(record, baseline);
  if (isSteady) second.cancel();
  const secondRecord = isSteady ? Promise.resolve(record) : second.record(first.undefinedKinds);
  const again = secondRecord.then((other) => (rendersAlike(record, other) ? undefined : objectsOf(other)));
  again.catch(() => {});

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
    unverified: first.ownersChecked > objects.manifests.length ? UNFAMILIAR_HELM : undefined,
    again,
  };
}

/** Helm checks each object's owner once. A version that reads more in that way may have done so for `lookup`. */
const UNFAMILIAR_HELM =
  'this version of Helm reads the cluster in a way that kplan does not know, so lookup may have found too little';

function rendersAlike(one: ReleaseRecord, other: ReleaseRecord): boolean {
  return one.manifest === other.manifest && one.hooks === other.hooks;
}

interface SecondRender {
  /** For when the first is past its templates: downloads, plugins and post-renderers may not bear running twice at once. */
  readonly begin: () => void;
  readonly cancel: () => void;
  /** `undefinedKinds` are those that the first needed. */
  readonly record: (undefinedKinds: readonly Kind[]) => Promise<ReleaseRecord>;
}

function secondRender(request: RenderRequest, stage: Stage): SecondRender {
  const { host } = request.session;
  let current: { readonly stop: AbortController; readonly record: Promise<ReleaseRecord> } | undefined;
  const cancel = (): void => current?.stop.abort();
  const start = (undefinedKinds: readonly Kind[]): Promise<ReleaseRecord> => {
    cancel();
    const stop = new AbortController();
    const signal = AbortSignal.any([host.signal, stop.signal]);
    // `now` is usually printed to the second, so this render is held until the clock shows another.
    const nextSecond = sleep(1005 - (Date.now() % 1000), undefined, { ref: false });
    const scene = (): Promise<Scene> => nextSecond.then(stage.scene);
    const record = dryRun(request, { ...stage, scene, undefinedKinds }, { ...host, signal }).then((run) => run.record);
    record.catch(() => {});
    current = { stop, record };
    return record;
  };
  return {
    begin: () => void (current?.record ?? start([])),
    cancel,
    record: (undefinedKinds) => (current && undefinedKinds.length === 0 ? current.record : start(undefinedKinds)),
  };
}
