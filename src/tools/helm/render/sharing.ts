// Clusters that would give a chart the same answers share one render of it.
import { createHash } from 'node:crypto';
import { untilAborted } from '../../../host/time-limit.js';
import { once } from '../../../objects/grouping.js';
import { stringifyJson } from '../../../objects/json-text.js';
import { isSameAnswer } from '../window/answers.js';
import type { Readings } from '../window/readings.js';
import { involvesPrograms } from './plugins.js';
import { render, type Rendering } from './rendering.js';
import type { RenderRequest } from './request.js';
import { readingsFor, shownRecords } from './staging.js';

interface Shared {
  /** By a repository's name. */
  readonly needsDownloader: Map<string, Promise<boolean>>;
  /** By their starting points, the most lately used last. */
  readonly renderings: Map<string, Promise<Rendering>>;
}

/** A rendering can take tens of megabytes, and a fleet may have as many different ones as clusters. */
const MOST_KEPT = 8;

const sharedByFanOut = new WeakMap<object, Shared>();

export async function rendering(request: RenderRequest): Promise<Rendering> {
  const { fanOut, signal } = request.session.host;
  const readings = readingsFor(request);
  if (!fanOut) return render(request, readings);
  const shared = once(sharedByFanOut, fanOut, (): Shared => ({ needsDownloader: new Map(), renderings: new Map() }));
  if (await involvesPrograms(request, shared.needsDownloader)) return render(request, readings);

  const key = await startingPointOf(request, readings);
  const earlier = shared.renderings.get(key);
  const leading = earlier ?? render(request, readings);
  keep(shared.renderings, key, leading);
  if (!earlier) return leading;

  // The other cluster's failure may be its own.
  const other = await untilAborted(
    earlier.catch(() => undefined),
    signal,
  );
  if (!other || !(await answersAlike(other, readings))) return render(request, readings);
  const again = untilAborted(other.again, signal).catch(async () => (await render(request, readings)).again);
  again.catch(() => {});
  return { ...other, again };
}

/** A digest of all that a render is given before the chart asks for anything. */
async function startingPointOf(request: RenderRequest, readings: Readings): Promise<string> {
  const { command, embedding, session } = request;
  const [{ reader }, records, version] = await Promise.all([
    request.stored,
    shownRecords(request),
    readings.read({ about: 'version' }),
  ]);
  // An embedding program puts the chart and the values into a folder of their own for each cluster.
  const words = [command.verb, command.chart, command.args.flags.map(({ name, value }) => [name, value])];
  const inputs = [embedding?.inputs ?? words, embedding?.upgradeCrds, session.definitions];
  const parts = [inputs, command.release, session.cluster.namespace, version, reader.discovery.versions, records];
  return createHash('sha256').update(stringifyJson(parts)).digest('hex');
}

async function answersAlike({ readings: made }: Rendering, readings: Readings): Promise<boolean> {
  const verdicts = made.map(async ({ read, answer }) => isSameAnswer(await readings.read(read), answer));
  return (await Promise.all(verdicts)).every(Boolean);
}

function keep(renderings: Shared['renderings'], key: string, kept: Promise<Rendering>): void {
  renderings.delete(key);
  renderings.set(key, kept);
  for (const oldest of [...renderings.keys()].slice(0, -MOST_KEPT)) renderings.delete(oldest);
}
