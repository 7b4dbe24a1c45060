// One render: the user's own command as a dry run, at a window.
import { switchedOn } from '../../../flags/flags.js';
import { parseRecord, type ReleaseRecord } from '../record.js';
import { runAtWindow } from '../run.js';
import { helmVersion } from '../version.js';
import { dialogue, type Dialogue, type DialogueSetting } from '../window/dialogue.js';
import { likelyAfter, type Mapping } from '../window/mapping.js';
import { secretsRead } from '../window/readings.js';
import { failureOf, jsonIn } from './output.js';
import type { RenderRequest } from './request.js';

/** What an earlier run has shown that this one needs, to get past Helm's own refusals. kplan reports those itself. */
interface Allowances {
  /** Kinds that Helm could not map. */
  readonly missed?: Mapping['missed'];
  /** For an upgrade of no release. */
  readonly installs?: boolean;
}

export type DryRunSetting = Omit<DialogueSetting, 'mapping'>;

export interface DryRun {
  readonly record: ReleaseRecord;
  /** The same, as Helm would compress and store it. */
  readonly json: string;
  readonly allowances: Allowances;
  readonly ownersChecked: Dialogue['ownersChecked'];
}

export async function dryRun(
  request: RenderRequest,
  setting: DryRunSetting,
  allowances: Allowances = {},
): Promise<DryRun> {
  const { command, session, stored } = request;
  const { verb, args } = command;
  const flags = [
    ...args.flags,
    // Helm leaves validation to servers that can do it, so skipping its own changes no verdict.
    switchedOn('disable-openapi-validation'),
    ...(allowances.installs ? [switchedOn('install')] : []),
  ];
  const mapping = async (): Promise<Mapping> => {
    const { baseline } = await stored;
    return { likely: baseline && likelyAfter(baseline.manifest), missed: allowances.missed };
  };
  const { answer, ownersChecked } = dialogue({ ...setting, mapping });
  const finished = await runAtWindow({ form: verb, flags, positionals: args.positionals }, answer, session);
  if (finished.status === 0) {
    const json = jsonIn(finished.stdout);
    return { record: parseRecord(json, "helm's output"), json, allowances, ownersChecked };
  }

  const further = allowanceFor(finished.stderr, allowances);
  if (further) return dryRun(request, setting, { ...allowances, ...further });
  // This throws first if the fault is a helm too old for the dry run.
  await helmVersion(session.host);
  throw failureOf(finished, secretsRead(setting.readings.made()));
}

/** Undefined if the fault is the chart's, or that allowance has been made already. */
function allowanceFor(stderr: string, { installs, missed }: Allowances): Allowances | undefined {
  if (!installs && stderr.includes('has no deployed releases')) return { installs: true };
  // Helm names them all at once.
  const named = [...stderr.matchAll(/no matches for kind "([^"]+)" in version "([^"]+)"/g)];
  if (missed || named.length === 0) return undefined;
  return { missed: named.map(([, kind = '', apiVersion = '']) => ({ kind, apiVersion })) };
}
