// The render that shows what the first one drew at random, or from the clock.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ReleaseRecord } from '../record.js';
import type { Scene } from '../window/scene.js';
import { dryRun, type Allowances } from './dry-run.js';
import type { RenderRequest } from './request.js';
import type { Stage } from './staging.js';

export interface SecondRender {
  /** For when the first is past its templates. A download or a post-renderer may not bear running twice at once. */
  readonly begin: (allowances: Allowances) => void;
  readonly cancel: () => void;
  /** `allowances` are those of the first render's last run. */
  readonly record: (allowances: Allowances) => Promise<ReleaseRecord>;
}

interface Attempt {
  readonly allowances: Allowances;
  readonly stop: AbortController;
  readonly record: Promise<ReleaseRecord>;
}

export function secondRender(request: RenderRequest, stage: Stage): SecondRender {
  let current: Attempt | undefined;
  const cancel = (): void => current?.stop.abort();
  const record: SecondRender['record'] = (allowances) => {
    if (current?.allowances === allowances) return current.record;
    cancel();
    current = attempt(request, stage, allowances);
    return current.record;
  };
  return { begin: (allowances) => void record(allowances), cancel, record };
}

function attempt(request: RenderRequest, stage: Stage, allowances: Allowances): Attempt {
  const { session } = request;
  const stop = new AbortController();
  const host = { ...session.host, signal: AbortSignal.any([session.host.signal, stop.signal]) };
  // `now` is usually printed to the second, so the templates are held back until the clock shows another.
  const nextSecond = sleep(1005 - (Date.now() % 1000), undefined, { ref: false });
  const scene = (): Promise<Scene> => nextSecond.then(stage.scene);
  const record = dryRun({ ...request, session: { ...session, host } }, { ...stage, scene }, allowances).then(
    (run) => run.record,
  );
  record.catch(() => {});
  return { allowances, stop, record };
}
