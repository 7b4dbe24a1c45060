// The server can take as long over the dry run of one large definition as Helm takes over its own. `helm template` ends
// much sooner than that, so its definitions are given a head start. No plan is made from them.
import { documentTexts } from '../../../objects/documents.js';
import { involvesPrograms } from './plugins.js';
import type { RenderRequest } from './request.js';
import type { Stage } from './staging.js';
import { witness } from './witness.js';

/** In characters. The dry run of a smaller definition ends with those of the other objects. */
const LARGE = 100_000;
/** In YAML or in JSON. */
const DEFINITION = /kind"?: *["']?CustomResourceDefinition\b/;

/** Gives the function that stops it. If it fails, the plan only takes longer. */
export function beginEarlyRender(request: RenderRequest, stage: Stage): () => void {
  const { session } = request;
  const stop = new AbortController();
  const host = { ...session.host, signal: AbortSignal.any([session.host.signal, stop.signal]) };
  renderEarly({ ...request, session: { ...session, host } }, stage).catch(() => {});
  return () => stop.abort();
}

async function renderEarly(request: RenderRequest, stage: Stage): Promise<void> {
  const { onLikelyDefinition, stored, session } = request;
  const { baseline, reader } = await stored;
  if (!onLikelyDefinition || !baseline || largeDefinitionsIn(baseline.manifest).length === 0) return;
  if (await involvesPrograms(request, new Map())) return;
  for (const text of largeDefinitionsIn((await witness(request, stage)) ?? '')) {
    const manifests = await reader.readGradually(text, 'the rendered chart');
    for (const manifest of manifests) onLikelyDefinition(manifest, session.host.signal);
  }
}

/** The largest first. */
function largeDefinitionsIn(stream: string): string[] {
  return documentTexts(stream, 'the chart')
    .map(({ text }) => text)
    .filter((text) => text.length >= LARGE && DEFINITION.test(text))
    .sort((a, b) => b.length - a.length);
}
