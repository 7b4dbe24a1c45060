// The flags of helmfile 1.5 to 1.7, and which of them each run of it is given.
import { defineFlags, type Arguments, type Flags, type GivenFlag } from '../../flags/flags.js';

export type HelmfileVerb = 'apply' | 'sync' | 'destroy';

export interface HelmfileCommand {
  readonly verb: HelmfileVerb;
  readonly args: Arguments;
  /** The names of flags among `args` that kplan knows nothing of. Every run is given them. */
  readonly unmodelled: readonly string[];
}

/** These say which state is read, and how. */
const OF_STATE = defineFlags(`f,file= e,environment= n,namespace= c,chart= l,selector= state-values-set=
  state-values-set-string= state-values-file= kube-context= kubeconfig= k,kustomize-binary= b,helm-binary=
  allow-no-matching-release sequential-helmfiles skip-deps skip-refresh disable-force-update oci-plain-http
  enforce-plugin-verification repo-retries=`);

/** These only change what helmfile prints or asks, so no run gets them. With some, it would log secrets. */
const OF_DISPLAY = defineFlags(`debug q,quiet log-level= color no-color enable-live-output i,interactive
  strip-args-values-on-exit-error`);

/** `helmfile diff` has these too, with the same meaning. */
const OF_RENDERING = defineFlags(`args= concurrency= values= set= validate post-renderer= post-renderer-args=
  reset-values reuse-values include-needs include-transitive-needs skip-needs enforce-needs-are-installed template-args=`);

const OF_DIFF = defineFlags(`context= output= diff-args= detailed-exitcode include-tests no-hooks show-secrets
  skip-diff-on-install skip-diff-validation-on-install strip-trailing-cr suppress= suppress-diff
  suppress-output-line-regex= suppress-secrets`);

const OF_DEPLOYING = defineFlags(`cascade= description= hide-notes skip-cleanup skip-crds skip-schema-validation
  server-side= sync-args= sync-release-labels take-ownership timeout= wait wait-for-jobs wait-retries= track-mode=
  track-timeout= track-logs track-failed-logs track-fail-on-error helm-stuck-grace=`);

const DEPLOY: Flags = { ...OF_STATE, ...OF_DISPLAY, ...OF_RENDERING, ...OF_DIFF, ...OF_DEPLOYING };

export const HELMFILE_VERBS: Readonly<Record<HelmfileVerb, Flags>> = {
  apply: DEPLOY,
  sync: DEPLOY,
  destroy: {
    ...OF_STATE,
    ...OF_DISPLAY,
    ...defineFlags('args= cascade= concurrency= deleteTimeout= deleteWait skip-charts'),
  },
};

export function stateFlagsOf({ args }: HelmfileCommand): GivenFlag[] {
  return args.flags.filter(({ name }) => Object.hasOwn(OF_STATE, name));
}

export function diffFlagsOf(command: HelmfileCommand): GivenFlag[] {
  const isPassed = ({ name }: GivenFlag): boolean =>
    Object.hasOwn(OF_RENDERING, name) || command.unmodelled.includes(name);
  return [...stateFlagsOf(command), ...command.args.flags.filter(isPassed)];
}
