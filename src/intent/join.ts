// Several deploys to one cluster, as one intent.
import type { Host } from '../host/host.js';
import { CRD } from '../merge/definitions.js';
import { isClusterFault, KplanError } from '../objects/errors.js';
import { firstOfEach } from '../objects/grouping.js';
import type { Manifest } from '../objects/manifests.js';
import { groupKindOf } from '../objects/object.js';
import { isError, problemFrom, problemOf } from '../plan/problems.js';
import type { Problem } from '../plan/types.js';
import type { Intent, Step } from './step.js';

/** A part that cannot be planned costs only itself, and is named. A fault of the cluster would stop every part. */
export function failedIntent(error: unknown, host: Pick<Host, 'signal'>): Intent {
  host.signal.throwIfAborted();
  if (!(error instanceof KplanError) || isClusterFault(error)) throw error;
  return { steps: [], problems: [problemFrom(error)], incomplete: true };
}

/** The steps, which the tool never gets to if any of these problems is an error. */
export function blocked(steps: readonly Step[], problems: readonly Problem[]): Step[] {
  return problems.some(isError) ? steps.map((step) => ({ ...step, blocked: true })) : [...steps];
}

/** The CRDs that these steps write, for the deploys that follow them. */
export function definitionsIn(steps: readonly Step[]): Manifest[] {
  return steps.flatMap(({ submitted, source = '' }) =>
    submitted && groupKindOf(submitted) === CRD ? [{ object: submitted, source }] : [],
  );
}

export interface Joining {
  /** Whether the errors of this part keep all later parts from running. By default, each part runs regardless. */
  readonly stopsTheRest?: (part: Intent) => boolean;
}

/** The parts, already amended, one after another. Every field is named, so that one which is added to `Intent` cannot be lost here. */
export function joinIntents(parts: readonly Intent[], { stopsTheRest }: Joining = {}): Intent {
  const problems = parts.flatMap((part) => part.problems ?? []);
  const errorsBefore = (index: number): Problem[] =>
    parts.slice(0, index).flatMap((part) => (stopsTheRest?.(part) ? (part.problems ?? []) : []));
  return {
    steps: parts.flatMap(({ steps }, index) => blocked(steps, errorsBefore(index))),
    releases: parts.flatMap(({ releases = [] }) => releases),
    problems: firstOfEach(problems, (problem) => JSON.stringify(problem)),
    unchecked: parts.flatMap(({ unchecked = [] }) => unchecked),
    ifFailing: parts.flatMap(({ ifFailing = [] }) => ifFailing),
    recoveries: parts.flatMap(({ recoveries = [] }) => recoveries),
    secrets: parts.flatMap(({ secrets = [] }) => secrets),
    secretPlaces: {
      inObject: (object) => parts.flatMap(({ secretPlaces }) => secretPlaces?.inObject(object) ?? []),
      inValues: (values) => parts.flatMap(({ secretPlaces }) => secretPlaces?.inValues(values) ?? []),
    },
    hookManifests: {
      recorded: parts.flatMap(({ hookManifests }) => hookManifests?.recorded ?? []),
      rendered: parts.flatMap(({ hookManifests }) => hookManifests?.rendered ?? []),
    },
    incomplete: parts.some(({ incomplete }) => incomplete),
  } satisfies Required<Omit<Intent, 'amendment' | 'commandHooks'>>;
}

/** For a command that the tool refuses for its flags, before it reads anything. Undefined if there is no fault. */
export function refusedCommand(tool: string, faults: readonly string[]): Intent | undefined {
  const problems = faults.map((fault) => problemOf('incompatible-flags', `${tool} refuses the command: ${fault}`));
  return problems.length > 0 ? { steps: [], problems } : undefined;
}
