// One render: the user's own command as a dry run, at a window.
import { switchedOn } from '../../../flags/flags.js';
import type { Host } from '../../../host/host.js';
import { firstOfEach } from '../../../objects/grouping.js';
import { parseRecord, type ReleaseRecord } from '../record.js';
import { runAtWindow } from '../run.js';
import { helmVersion } from '../version.js';
import { dialogue, type DialogueSetting, type Kind } from '../window/dialogue.js';
import { secretsRead } from '../window/readings.js';
import { failureOf, jsonIn } from './output.js';
import type { RenderRequest } from './request.js';

export interface DryRun {
  readonly record: ReleaseRecord;
  /** The same, as Helm would compress and store it. */
  readonly json: string;
  readonly undefinedKinds: readonly Kind[];
  readonly ownersChecked: number;
}

/** Where Helm refuses kinds that nothing defines, it is run again with those served. kplan reports them itself. */
export async function dryRun(request: RenderRequest, setting: DialogueSetting, host: Host): Promise<DryRun> {
  const { verb, args } = request.command;
  const { undefinedKinds = [], readings } = setting;
  const flags = [
    ...args.flags,
    // Helm leaves validation to servers that can do it, so skipping its own changes no verdict.
    switchedOn('disable-openapi-validation'),
    // An upgrade of no release is refused, which kplan reports beside the objects that the chart has.
    ...(verb === 'upgrade' ? [switchedOn('install')] : []),
  ];
  const { answer, ownersChecked } = dialogue(setting);
  const run = { form: verb, flags, positionals: args.positionals };
  const finished = await runAtWindow(run, answer, { cluster: request.session.cluster, host });
  if (finished.status === 0) {
    const json = jsonIn(finished.stdout);
    return { record: parseRecord(json, "helm's output"), json, undefinedKinds, ownersChecked: ownersChecked() };
  }

  const refused = undefinedKinds.length === 0 ? kindsRefusedIn(finished.stderr) : [];
  if (refused.length > 0) return dryRun(request, { ...setting, undefinedKinds: refused }, host);
  // This throws first if the fault is a helm too old for the dry run.
  await helmVersion(host);
  throw failureOf(finished, secretsRead(readings.made()));
}

/** Helm names them all at once. */
function kindsRefusedIn(stderr: string): Kind[] {
  const named = [...stderr.matchAll(/no matches for kind "([^"]+)" in version "([^"]+)"/g)];
  return firstOfEach(named, ([words]) => words).map(([, kind = '', apiVersion = '']) => ({ kind, apiVersion }));
}
