// Dry runs that begin before a tool has decided. A verdict counts only if the plan then asks for that very dry run.
import type { Cluster, DryRunRequest, DryRunResult } from '../cluster/cluster.js';
import { isSameRequest, rememberingReads } from '../cluster/remembering.js';
import { QUOTAS } from '../cluster/well-known.js';
import { isSent, type Step } from '../intent/step.js';
import { keyOf } from '../objects/object.js';
import { ownRequest } from './requests.js';

export interface HeadStart {
  /** Resolves once the dry run has ended, however it ends. */
  readonly begin: (likely: Step) => Promise<void>;
  /** The cluster, with those verdicts at hand for the steps that the tool has decided on. */
  readonly clusterFor: (decided: readonly Step[]) => Cluster;
}

interface EarlyDryRun {
  readonly request: DryRunRequest;
  /** Undefined if the server gave no verdict. */
  readonly result: Promise<DryRunResult | undefined>;
}

export function headStartOn(cluster: Cluster): HeadStart {
  const begun = new Map<string, EarlyDryRun>();
  const reads = rememberingReads(cluster);
  return {
    async begin(step) {
      const { type, ref } = step;
      if (!type || !isSent(step) || begun.has(keyOf(ref))) return;
      const request = ownRequest({ ...step, type });
      const result = cluster.dryRun(request).catch(() => undefined);
      begun.set(keyOf(ref), { request, result });
      // No step is settled without its namespace's quotas, so they must not come a round trip later.
      if (ref.namespace) reads.list(QUOTAS, { namespace: ref.namespace }).catch(() => {});
      await result;
    },
    clusterFor(decided) {
      if (begun.size === 0) return cluster;
      const versions = new Map(decided.map(({ ref, live }) => [keyOf(ref), live?.metadata.resourceVersion]));
      const dryRun: Cluster['dryRun'] = async (request) => {
        const key = keyOf({ ...request.type, namespace: request.namespace, name: request.name });
        const early = begun.get(key);
        const result = early && isSameRequest(early.request, request) ? await early.result : undefined;
        return result && isAboutVersion(result, versions.get(key)) ? result : cluster.dryRun(request);
      };
      const list: Cluster['list'] = (type, query) => (type === QUOTAS ? reads : cluster).list(type, query);
      return { ...cluster, dryRun, list };
    },
  };
}

/** The object may have been edited between the early dry run and its read. A refusal does not show whether it was. */
function isAboutVersion(result: DryRunResult, resourceVersion: string | undefined): boolean {
  return result.accepted && (result.object.metadata.resourceVersion || undefined) === resourceVersion;
}
