// What Sveltos would do for one profile on one cluster, were the profile not in DryRun mode.
import { definitionsIn, failedIntent, joinIntents } from '../../../intent/join.js';
import type { Intent, Step } from '../../../intent/step.js';
import { withSecrets } from '../../../intent/with-secrets.js';
import { CRD } from '../../../merge/definitions.js';
import { groupKindOf } from '../../../objects/object.js';
import { problemOf } from '../../../plan/problems.js';
import { isTemplate } from '../../../sources/go-template/render.js';
import { readKustomization, readPolicies, type ReferencedObjects } from '../content/contents.js';
import { patchPolicies, readPatches } from '../content/patches.js';
import { withTemplates } from '../content/templating.js';
import { instantiateChart, mergedValues, releaseKeyOf } from '../content/values.js';
import type { Profile } from '../model/profile.js';
import type { HelmChart, Patch, SourceRef } from '../model/profile-schema.js';
import type { Assignment, Destination, ProfileScope, TemplateScope } from '../model/scope.js';
import { MARK_PREFIX, type Feature } from './marks.js';
import { releasesIntent, uninstallUnlisted } from './releases.js';
import { APPLY_MANAGER, PROGRAM_MANAGER, resourceSteps, type Deployable } from './resources.js';
import { staleIntent } from './stale.js';

/** Sveltos's own two. It also takes over releases from the helm command. */
const ALLIED_MANAGERS = [PROGRAM_MANAGER, APPLY_MANAGER, 'helm'];

const FEATURES: readonly Feature[] = ['Resources', 'Kustomize'];

/** The profile and the cluster's references, each as they are before the files stand in for them. */
export type Former = Pick<ProfileScope, 'profile' | 'management'>;

export function writesLocally({ profile, replaces }: Assignment): boolean {
  const refsOf = ({ spec }: Profile): SourceRef[] => [...spec.policyRefs, ...spec.kustomizationRefs];
  return [profile, replaces ?? profile].flatMap(refsOf).some(({ deploymentType }) => deploymentType === 'Local');
}

/** `former` is absent where nothing stands in for anything. */
export async function profileIntent(
  { withdrawn, former }: { readonly withdrawn: boolean; readonly former?: Former },
  destination: Destination,
  scope: ProfileScope,
): Promise<Intent> {
  const charts = former && destination.deploymentType === 'Remote' ? await formerCharts({ ...scope, ...former }) : [];
  const hadPatches = !!former && former.profile.spec.patches.length + former.profile.spec.patchesFrom.length > 0;
  const planning = withdrawn
    ? withdrawal(charts, destination, scope)
    : deployment({ former: charts, hadPatches }, destination, scope);
  const intent = await planning.catch((error: unknown) => failedIntent(error, scope.host));
  const steps = intent.steps.map((step) => ({ ...step, alliedManagers: ALLIED_MANAGERS }));
  return withSecrets({ ...intent, steps }, scope.secrets, MARK_PREFIX);
}

/**
 * Says which releases were the profile's, and notes which of their values came from Secrets. What does not render was
 * never deployed, and may be the very thing that the files mend.
 */
async function formerCharts(scope: ProfileScope): Promise<HelmChart[]> {
  const { helmCharts } = scope.profile.spec;
  const templates = helmCharts.length > 0 ? await withTemplates(scope).catch(() => undefined) : undefined;
  const charts = helmCharts.map(async (written): Promise<HelmChart[]> => {
    const chart = templates && (await instantiateChart(written, templates).catch(() => undefined));
    // Even if the Secret can no longer be read, the values that it gave are known to be among those that go.
    if (chart?.valuesFrom.some(({ kind }) => kind === 'Secret')) scope.secrets.values.set(releaseKeyOf(chart), []);
    if (chart && templates) await mergedValues(chart, templates).catch(() => undefined);
    const hasUnknownName = !chart && isTemplate(written.releaseName + written.releaseNamespace);
    return written.helmChartAction === 'Uninstall' || hasUnknownName ? [] : [chart ?? written];
  });
  return (await Promise.all(charts)).flat();
}

async function withdrawal(
  former: readonly HelmChart[],
  destination: Destination,
  scope: ProfileScope,
): Promise<Intent> {
  const leave = scope.profile.spec.stopMatchingBehavior === 'LeavePolicies';
  const message = `the cluster no longer matches, so what the profile deployed is ${leave ? 'left behind' : 'withdrawn'}`;
  const parts = await Promise.all([
    leave || destination.deploymentType === 'Local'
      ? { steps: [] }
      : uninstallUnlisted({ listed: [], former }, destination, scope),
    staleIntent({ features: FEATURES, kept: [], leave }, destination, scope),
  ]);
  return joinIntents([{ steps: [], problems: [problemOf('stops-matching', message)] }, ...parts]);
}

async function deployment(
  past: { former: readonly HelmChart[]; hadPatches: boolean },
  destination: Destination,
  given: ProfileScope,
): Promise<Intent> {
  const scope = await withTemplates(given);
  const patches = await readPatches(scope);
  const { contents, failures } = await readContents(patches, destination, scope);
  const inherited = definitionsIn(destination.past.map(({ step }) => step));
  const own = contents.flatMap(({ manifests }) => manifests).filter(({ object }) => groupKindOf(object) === CRD);
  const definitions = [...inherited, ...own];
  const releases =
    destination.deploymentType === 'Remote'
      ? await releasesIntent({ ...past, patches, definitions }, destination, scope)
      : { steps: [] };
  const steps = await resourceSteps(
    contents,
    [...inherited, ...definitionsIn(releases.steps)].map(({ object }) => object),
    destination,
    scope,
  );
  const features = FEATURES.filter((feature) => !failures.some((failure) => failure.feature === feature));
  const stale = await staleIntent({ features, kept: [...steps, ...releases.steps], leave: false }, destination, scope);

  // Sveltos deploys its three lists side by side and tries each again, so each comes to see what the others define.
  const isFirst = ({ ref }: Step): boolean => [CRD, 'Namespace'].includes(groupKindOf(ref));
  const parts = [{ steps: steps.filter(isFirst) }, releases, { steps: steps.filter((step) => !isFirst(step)) }, stale];
  return joinIntents([...failures.map(({ intent }) => intent), ...parts]);
}

interface Contents {
  readonly contents: readonly Deployable[];
  readonly failures: readonly { readonly feature: Feature; readonly intent: Intent }[];
}

async function readContents(
  patches: readonly Patch[],
  { deploymentType }: Destination,
  scope: TemplateScope,
): Promise<Contents> {
  const { policyRefs, kustomizationRefs } = scope.profile.spec;
  const isHere = (ref: SourceRef): boolean => ref.deploymentType === deploymentType;
  const read = async (feature: Feature, reading: Promise<ReferencedObjects | null>): Promise<Contents> => {
    try {
      const content = await reading;
      const patched = content && {
        ...content,
        feature,
        manifests: await patchPolicies(content.manifests, patches, scope.host),
      };
      return { contents: patched ? [patched] : [], failures: [] };
    } catch (error) {
      return { contents: [], failures: [{ feature, intent: failedIntent(error, scope.host) }] };
    }
  };
  const all = await Promise.all([
    ...policyRefs.filter(isHere).map((ref) => read('Resources', readPolicies(ref, scope))),
    ...kustomizationRefs.filter(isHere).map((ref) => read('Kustomize', readKustomization(ref, scope))),
  ]);
  return { contents: all.flatMap(({ contents }) => contents), failures: all.flatMap(({ failures }) => failures) };
}
