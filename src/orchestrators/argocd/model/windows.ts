// A project's sync windows. Pure.
import { Cron } from 'croner';
import { parseDuration } from '../../../flags/flags.js';
import { buildFailure } from '../../../gitops/failure.js';
import { matchesName } from './glob.js';
import type { DestinationSpec, ProjectSpec } from './specs.js';

type Window = ProjectSpec['syncWindows'][number];

interface Syncing {
  readonly name: string;
  readonly destination: DestinationSpec;
}

/** Why an automated sync must wait at this moment, if it must. */
export function closedWindow(all: readonly Window[], application: Syncing, now: Date): string | undefined {
  const windows = all.filter((window) => concerns(window, application));
  const active = windows.filter((window) => isActive(window, now));
  const describe = ({ schedule, duration }: Window): string => `${JSON.stringify(schedule)} for ${duration}`;
  const denying = active.find(({ kind }) => kind === 'deny');
  if (denying) return `the window ${describe(denying)} denies syncs now`;
  const allowing = windows.find(({ kind }) => kind === 'allow');
  if (!allowing || active.some(({ kind }) => kind === 'allow')) return undefined;
  return `no window that allows syncs is open now, such as ${describe(allowing)}`;
}

function concerns(window: Window, { name, destination }: Syncing): boolean {
  const criteria = [
    { patterns: window.applications, texts: [name] },
    { patterns: window.clusters, texts: [destination.name, destination.server].filter(Boolean) },
    { patterns: window.namespaces, texts: [destination.namespace] },
  ];
  const verdicts = criteria
    .filter(({ patterns }) => patterns.length > 0)
    .map(({ patterns, texts }) => patterns.some((pattern) => texts.some((text) => matchesName(pattern, text))));
  return verdicts.includes(true) && !(window.andOperator && verdicts.includes(false));
}

function isActive({ schedule, duration, timeZone }: Window, now: Date): boolean {
  try {
    const earliest = new Date(now.getTime() - (parseDuration(duration) ?? NaN));
    const start = new Cron(schedule, { timezone: timeZone || 'UTC' }).nextRun(earliest);
    return start !== null && start <= now;
  } catch {
    throw buildFailure(
      `its project has a sync window that cannot be read: ${JSON.stringify(schedule)} for ${JSON.stringify(duration)}`,
      'Give a cron schedule of five fields, a duration such as 2h, and a known time zone.',
    );
  }
}
