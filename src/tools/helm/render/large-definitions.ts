// The definitions of a render that take the server, and kplan, long enough to be worth a head start.
import { documentTexts } from '../../../objects/documents.js';
import type { RenderRequest } from './request.js';

/** In characters. The dry run of a smaller definition ends with those of the other objects. */
const LARGE = 100_000;
/** In YAML or in JSON. */
const DEFINITION = /kind"?: *["']?CustomResourceDefinition\b/;

/** Their texts, the largest first. */
export function largeDefinitionsIn(stream: string): string[] {
  return documentTexts(stream, 'the chart')
    .map(({ text }) => text)
    .filter((text) => text.length >= LARGE && DEFINITION.test(text))
    .sort((a, b) => b.length - a.length);
}

/** Each goes to the server as soon as it is parsed. A fault in one comes out when the whole manifest is. */
export async function sendAhead(manifest: string, { giveHeadStart, stored }: RenderRequest): Promise<void> {
  if (!giveHeadStart) return;
  const { reader } = await stored;
  for (const text of largeDefinitionsIn(manifest)) {
    const definitions = await reader.readGradually(text, 'the rendered chart').catch(() => []);
    for (const definition of definitions) void giveHeadStart(definition);
  }
}
