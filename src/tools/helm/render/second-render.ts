// Finds whether a chart draws anything at random, or from the clock, by rendering it again.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ReleaseRecord } from '../record.js';
import { secretsRead } from '../window/readings.js';
import { dryRun, type DryRun } from './dry-run.js';
import { isExplainedBy } from './explained.js';
import { namesPrograms } from './plugins.js';
import type { RenderRequest } from './request.js';
import type { Stage } from './staging.js';
import { bearsOut, witness } from './witness.js';

interface SecondRender {
  /** For when a run of the first is past its templates. */
  readonly begin: () => void;
  readonly cancel: () => void;
  /** The record that another run gives. Undefined if that holds the same objects. */
  readonly otherThan: (first: Pick<DryRun, 'record' | 'allowances'>) => Promise<ReleaseRecord | undefined>;
}

interface Attempt {
  readonly stop: AbortController;
  readonly nextSecond: Promise<void>;
  readonly testimony: Promise<string | undefined> | undefined;
}

export function secondRender(request: RenderRequest, stage: Stage): SecondRender {
  let current: Attempt | undefined;
  const cancel = (): void => current?.stop.abort();
  const begin = (): Attempt => {
    cancel();
    current = attempt(request, stage);
    return current;
  };
  return {
    begin,
    cancel,
    async otherThan({ record, allowances }) {
      const { baseline } = await request.stored;
      if (baseline && isExplainedBy(baseline, record)) return void cancel();
      const { nextSecond, testimony } = current ?? begin();
      if (bearsOut(await testimony, record)) return undefined;
      await nextSecond;
      const { record: other } = await dryRun(request, stage, allowances);
      return rendersAlike(record, other) ? undefined : other;
    },
  };
}

function attempt(request: RenderRequest, stage: Stage): Attempt {
  const { session } = request;
  const stop = new AbortController();
  const signal = AbortSignal.any([session.host.signal, stop.signal]);
  // `now` is usually printed to the second, so the clock must show another.
  const nextSecond = sleep(1005 - (Date.now() % 1000), undefined, { signal });
  nextSecond.catch(() => {});
  // A Secret is looked up to be copied, which the witness cannot do.
  const isHopeless = namesPrograms(request.command) || secretsRead(stage.readings.made()).length > 0;
  const stoppable = { ...request, session: { ...session, host: { ...session.host, signal, runsInBackground: true } } };
  // It may not even start: its list of kinds can be too long for a command line on Windows.
  const testimony = isHopeless ? undefined : nextSecond.then(() => witness(stoppable, stage)).catch(() => undefined);
  return { stop, nextSecond, testimony };
}

function rendersAlike(one: ReleaseRecord, other: ReleaseRecord): boolean {
  return one.manifest === other.manifest && one.hooks === other.hooks;
}
