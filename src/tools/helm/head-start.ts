// Begins the dry runs of the definitions that an upgrade will probably send.
import type { Step } from '../../intent/step.js';
import type { Manifest } from '../../objects/manifests.js';
import { updateSteps } from './decide.js';
import { methodOf } from './method.js';
import type { ReleaseObject } from './observe.js';
import type { RenderRequest } from './render/request.js';

type Upgrade = Pick<RenderRequest, 'command' | 'session' | 'stored'>;

/** `previous` is the baseline's objects. */
export function headStartFor(
  upgrade: Upgrade,
  previous: Promise<readonly ReleaseObject[]>,
): RenderRequest['giveHeadStart'] {
  const { headStart } = upgrade.session;
  if (!headStart) return undefined;
  const begin = async (definition: Manifest): Promise<void> => {
    const step = await likelyStep(definition, await previous, upgrade);
    if (step) await headStart(step);
  };
  // A read that fails here fails the plan where that makes it.
  return (definition) => begin(definition).catch(() => {});
}

/** It takes Helm to be of the major version that made the baseline. */
async function likelyStep(
  definition: Manifest,
  previous: readonly ReleaseObject[],
  { command, session, stored }: Upgrade,
): Promise<Step | undefined> {
  const { reader, baseline } = await stored;
  if (!baseline) return undefined;
  const release = { name: baseline.name, namespace: session.cluster.namespace };
  const major = baseline.applyMethod ? 4 : 3;
  const facts = { release, major, auto: baseline.serverSide, migrates: !baseline.serverSide };
  const method = methodOf(command.args, facts, undefined);
  const desired = await reader.observe([definition]);
  const deployed = new Set<string>();
  return updateSteps({ method, operation: 'upgrade', previous, desired, takesOwnership: false, deployed })[0];
}
