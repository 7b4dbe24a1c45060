// The server can take as long over the dry run of one large definition as Helm takes over its own. `helm template` ends
// much sooner than that, so its definitions are given a head start. No plan is made from them.
import os from 'node:os';
import pLimit from 'p-limit';
import { largeDefinitionsIn } from './large-definitions.js';
import { involvesPrograms } from './plugins.js';
import type { RenderRequest } from './request.js';
import type { Stage } from './staging.js';
import { witness } from './witness.js';

/**
 * The render costs as much as the whole chart is long. The server takes dry runs side by side, so no more can be gained
 * than the time of the longest. This is the share of the chart from which that outweighs the cost.
 */
const LEAST_SHARE = 0.25;

/** Gives the function that stops it. If it fails, the plan only takes longer. */
export function beginEarlyRender(request: RenderRequest, stage: Stage): () => void {
  const { session } = request;
  const stop = new AbortController();
  const host = { ...session.host, signal: AbortSignal.any([session.host.signal, stop.signal]) };
  renderEarly({ ...request, session: { ...session, host } }, stage).catch(() => {});
  return () => stop.abort();
}

async function renderEarly(request: RenderRequest, stage: Stage): Promise<void> {
  const { giveHeadStart, stored, session } = request;
  const { baseline, reader } = await stored;
  if (!giveHeadStart || !baseline || !isMuchOneDefinition(baseline.manifest)) return;
  if (await involvesPrograms(request, new Map())) return;
  // The API server may run on this machine, and helm needs one of its cores.
  const limit = pLimit(Math.max(1, os.availableParallelism() - 1));
  for (const text of largeDefinitionsIn((await witness(request, stage)) ?? '')) {
    for (const definition of await reader.readGradually(text, 'the rendered chart')) {
      void limit(() => (session.host.signal.aborted ? undefined : giveHeadStart(definition)));
    }
  }
}

function isMuchOneDefinition(manifest: string): boolean {
  const [largest] = largeDefinitionsIn(manifest);
  return largest !== undefined && largest.length >= manifest.length * LEAST_SHARE;
}
