// `helm template` takes half the time of a dry run. If it gives the dry run's very text, the chart draws nothing anew.
// It can be wrong in many ways, but no plan is made from it: any difference only calls for a second dry run.
import type { GivenFlag } from '../../../flags/flags.js';
import { sourceFlagsIn, valueFlagsIn } from '../flags.js';
import type { ReleaseRecord } from '../record.js';
import { runAtWindow } from '../run.js';
import { dialogue } from '../window/dialogue.js';
import { outputOf } from './output.js';
import type { RenderRequest } from './request.js';
import type { Stage } from './staging.js';
import { inheritedValuesFlag } from './values.js';

/** Its output; undefined if it fails. */
export async function witness({ command, session, stored }: RenderRequest, stage: Stage): Promise<string | undefined> {
  const { flags: given, positionals } = command.args;
  const [{ baseline }, { versions }, kubeVersion] = await Promise.all([
    stored,
    stage.scene(),
    session.cluster.version(),
  ]);
  const apiVersions = versions.flatMap(({ apiVersion, types = [] }) => [
    apiVersion,
    ...types.map(({ kind }) => `${apiVersion}/${kind}`),
  ]);
  const flags: GivenFlag[] = [
    inheritedValuesFlag(given, baseline),
    ...valueFlagsIn(given),
    ...sourceFlagsIn(given),
    ...apiVersions.map((value) => ({ name: 'api-versions', value })),
    { name: 'kube-version', value: kubeVersion },
    { name: 'is-upgrade', value: String(baseline !== undefined) },
  ];
  const finished = await runAtWindow({ form: 'template', flags, positionals }, dialogue(stage).answer, session);
  return finished.status === 0 ? outputOf(finished) : undefined;
}

export function bearsOut(testimony: string | undefined, { manifest, hooks }: ReleaseRecord): boolean {
  const objects = manifest.trim();
  const output = testimony?.trim();
  return output !== undefined && output.startsWith(objects) && output.slice(objects.length).trim() === hooks.trim();
}
