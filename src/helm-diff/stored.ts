// Comparisons between manifests that Helm has stored.
import { sourceIntent } from '../intent/from-manifests.js';
import type { Intent } from '../intent/step.js';
import type { Session } from '../intent/tool.js';
import { KplanError } from '../objects/errors.js';
import type { Manifest } from '../objects/manifests.js';
import { groupKindOf, refOf } from '../objects/object.js';
import { helmCommand, releaseName } from '../tools/helm/command.js';
import { helmIntent } from '../tools/helm/helm.js';
import { readHistory, type History } from '../tools/helm/history.js';
import { manifestReader, type ReleaseName } from '../tools/helm/manifest.js';
import { releaseState, type ReleaseRecord } from '../tools/helm/record.js';
import { secretsBehind, storedRevision } from '../tools/helm/secrets.js';
import { withKeptObjects } from './charts.js';

export function noSuchRelease(
  { name, namespace }: ReleaseName,
  hint = 'Check the namespace and the context.',
): KplanError {
  return new KplanError('release-not-found', `there is no release ${name} in ${namespace}`, { hint });
}

export function historyOf(release: ReleaseName, { cluster, host }: Session): Promise<History> {
  return readHistory({ ...release, name: releaseName(release.name) }, cluster, host.env);
}

/** Reads one revision of a release, or its last. */
async function revisionReader(
  release: ReleaseName,
  session: Session,
): Promise<(wanted?: number) => Promise<ReleaseRecord>> {
  const { revisions, last } = await historyOf(release, session);
  if (!last) throw noSuchRelease(release);
  return async (wanted = last.number) => {
    const found = revisions.find(({ number }) => number === wanted);
    if (found) return found.read();
    throw new KplanError('revision-not-found', `${release.name} has no revision ${wanted}`, {
      hint: `Its revisions are: ${revisions.map(({ number }) => number).join(', ')}.`,
    });
  };
}

export function manifestsOf(record: ReleaseRecord, part: 'manifest' | 'hooks' = 'manifest'): Manifest[] {
  return manifestReader()(record[part], `revision ${record.revision} of ${record.name}`);
}

/** The masker learns of secret values from the release, and of the rest from `secrets`. */
async function between(
  before: ReleaseRecord,
  after: ReleaseRecord,
  namespace: string,
  session: Session,
): Promise<Pick<Intent, 'releases' | 'secrets'>> {
  const revisions = [before, after].map((record) => storedRevision(record, manifestReader()));
  return {
    releases: [
      { name: after.name, namespace, action: 'upgrade', before: releaseState(before), after: releaseState(after) },
    ],
    secrets: await secretsBehind(revisions, session),
  };
}

/** From the lower revision to the higher, or from the only one to the last. */
export async function revisionsIntent(name: string, revisions: readonly number[], session: Session): Promise<Intent> {
  const { namespace } = session.cluster;
  const read = await revisionReader({ name, namespace }, session);
  const [lower, higher] = revisions.toSorted((a, b) => a - b);
  const [before, after] = await Promise.all([read(lower), read(higher)]);
  return {
    ...withKeptObjects(sourceIntent(manifestsOf(before), manifestsOf(after))),
    ...(await between(before, after, namespace, session)),
  };
}

export async function rollbackIntent(name: string, revision: number, session: Session): Promise<Intent> {
  const command = helmCommand('rollback', { flags: [], positionals: [name, String(revision)] }, session.host.env);
  const intent = await helmIntent(command, session);
  // There is nothing to compare, which for helm-diff is bad input rather than a finding.
  const absence = intent.problems?.find(({ code }) => code === 'release-not-found' || code === 'revision-not-found');
  if (absence) throw new KplanError(absence.code, absence.message, { hint: absence.hint });
  return session.mode === 'source' ? withKeptObjects(intent) : intent;
}

/** Two releases of one chart name their objects differently, so those are paired by the template that made them. */
export async function releasesIntent(first: string, second: string, session: Session): Promise<Intent> {
  const named = (word: string): ReleaseName => {
    const at = word.indexOf('/');
    return { name: word.slice(at + 1), namespace: at > 0 ? word.slice(0, at) : session.cluster.namespace };
  };
  const lastOf = async (word: string): Promise<ReleaseRecord> => (await revisionReader(named(word), session))();
  const [before, after] = await Promise.all([lastOf(first), lastOf(second)]);
  if (before.chart.name !== after.chart.name) {
    const message = `Incomparable Releases: ${first} is of the chart ${before.chart.name}, and ${second} of ${after.chart.name}`;
    throw new KplanError('usage', message, { hint: 'Name two releases of one chart.' });
  }
  const olds = byOrigin(manifestsOf(before));
  const news = byOrigin(manifestsOf(after));
  const steps = [...new Set([...news.keys(), ...olds.keys()])].flatMap((origin) => {
    const was = olds.get(origin);
    const is = news.get(origin);
    if (!is) return sourceIntent(was ? [was] : [], []).steps;
    return sourceIntent([], [is]).steps.map((step) => ({
      ...step,
      ref: refOf(is.object),
      previous: was?.object ?? null,
    }));
  });
  return { steps, ...(await between(before, after, named(second).namespace, session)) };
}

/** By template, kind, and position among the objects that share those. */
function byOrigin(manifests: readonly Manifest[]): Map<string, Manifest> {
  const counts = new Map<string, number>();
  return new Map(
    manifests.map((manifest) => {
      const origin = `${manifest.source} ${groupKindOf(manifest.object)}`;
      const position = counts.get(origin) ?? 0;
      counts.set(origin, position + 1);
      return [`${origin} ${position}`, manifest];
    }),
  );
}
