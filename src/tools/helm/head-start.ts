// Begins the dry runs of the definitions that an upgrade will probably send.
import os from 'node:os';
import pLimit from 'p-limit';
import type { Step } from '../../intent/step.js';
import type { Session } from '../../intent/tool.js';
import type { Manifest } from '../../objects/manifests.js';
import type { Deploy } from './command.js';
import { updateSteps } from './decide.js';
import { methodOf } from './method.js';
import { storedManifests, type ReleaseRecord } from './record.js';
import type { ReleaseReader } from './release-reader.js';
import type { RenderRequest } from './render/request.js';

export function headStartFor({
  command,
  session,
  stored,
}: Pick<RenderRequest, 'command' | 'session' | 'stored'>): RenderRequest['onLikelyDefinition'] {
  const { headStart } = session;
  if (!headStart) return undefined;
  // The API server may run on this machine, and helm needs one of its cores.
  const limit = pLimit(Math.max(1, os.availableParallelism() - 1));
  return (definition, signal) => {
    const begin = async (): Promise<void> => {
      const { reader, baseline } = await stored;
      const step = baseline && (await likelyStep(definition, { command, session, reader, baseline }));
      if (step && !signal.aborted) await headStart(step);
    };
    // A read that fails here fails the plan where that makes it.
    limit(begin).catch(() => {});
  };
}

interface Upgrade {
  readonly command: Deploy;
  readonly session: Session;
  readonly reader: ReleaseReader;
  readonly baseline: ReleaseRecord;
}

/** It takes Helm to be of the major version that made the baseline. */
async function likelyStep(definition: Manifest, upgrade: Upgrade): Promise<Step | undefined> {
  const { command, session, reader, baseline } = upgrade;
  const release = { name: baseline.name, namespace: session.cluster.namespace };
  const major = baseline.applyMethod ? 4 : 3;
  const facts = { release, major, auto: baseline.serverSide, migrates: !baseline.serverSide };
  const [previous, desired] = await Promise.all([
    storedManifests(baseline, reader.readGradually).then(reader.observe),
    reader.observe([definition]),
  ]);
  const method = methodOf(command.args, facts, undefined);
  const deployed = new Set<string>();
  return updateSteps({ method, operation: 'upgrade', previous, desired, takesOwnership: false, deployed })[0];
}
