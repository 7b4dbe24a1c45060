// A profile's targets on one cluster, cut into bodies and parts and put together again.
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { groupBy } from '../../objects/grouping.js';
import { stringifyJson } from '../../objects/json-text.js';
import { limitExceeded, LIMITS, mebibytes } from '../../objects/limits.js';
import { FORMAT_VERSION, type Mode, type Plan, type Target } from '../../plan/types.js';
import { digestOf, shortDigest, type Body } from './format.js';

/** In base64 this is 1 MiB, so a part is within the limit however it is counted. */
const PART_BYTES = 768 * 1024;

export interface BodyPart {
  readonly name: string;
  readonly digest: string;
  readonly bytes: Buffer;
}

export interface PackedBody extends Omit<Body, 'parts'> {
  readonly parts: readonly BodyPart[];
}

/** One target for each chart, and one for all else; so a change to one chart rewrites no other's body. */
function splitTargets([remote, ...local]: readonly Target[]): Map<string, Target> {
  if (!remote) return new Map();
  const slice = (release: string | undefined): Target => ({
    ...remote,
    releases: remote.releases.filter(({ namespace, name }) => `${namespace}/${name}` === release),
    changes: remote.changes.filter((change) => change.release === release),
    hooks: remote.hooks.filter((hook) => hook.release === release),
    // These belong to the whole, and travel with the last body.
    ...(release !== undefined && { complete: true, drift: [], problems: [], unchecked: undefined, hidden: undefined }),
  });
  const releases = new Set([
    ...remote.releases.map(({ namespace, name }) => `${namespace}/${name}`),
    ...[...remote.changes, ...remote.hooks].flatMap(({ release }) => release ?? []),
  ]);
  return new Map([
    ...[...releases].map((release) => [`release/${release}`, slice(release)] as const),
    ['resources', slice(undefined)],
    ...local.map((target) => ['local', target] as const),
  ]);
}

/** The reverse of `splitTargets`: slices with the same cluster become one target. */
export function joinTargets(slices: readonly Target[]): Target[] {
  return groupBy(slices, ({ cluster }) => cluster).map((same) => same.reduce(joinTwo));
}

function joinTwo(earlier: Target, later: Target): Target {
  return {
    ...earlier,
    ...later,
    complete: earlier.complete && later.complete,
    releases: [...earlier.releases, ...later.releases],
    changes: [...earlier.changes, ...later.changes],
    drift: [...earlier.drift, ...later.drift],
    hooks: [...earlier.hooks, ...later.hooks],
    problems: [...earlier.problems, ...later.problems],
  };
}

/**
 * A part is named after its report and its content. So writing a new plan never alters a part that the stored report
 * points to, and an unchanged body finds its parts already there.
 */
export async function packBodies(
  targets: readonly Target[],
  report: { readonly name: string; readonly kind: Body['kind']; readonly mode: Mode },
): Promise<PackedBody[]> {
  const bodies = [...splitTargets(targets)].map(async ([name, target]) => {
    const plan: Plan = { formatVersion: FORMAT_VERSION, mode: report.mode, targets: [target] };
    const json = Buffer.from(stringifyJson(plan));
    if (json.length > LIMITS.decompressedBytes) {
      throw limitExceeded(`the plan of ${name}`, mebibytes(LIMITS.decompressedBytes));
    }
    const packed = await promisify(gzip)(json);
    const parts = Array.from({ length: Math.ceil(packed.length / PART_BYTES) }, (_, index): BodyPart => {
      const bytes = packed.subarray(index * PART_BYTES, (index + 1) * PART_BYTES);
      const digest = digestOf(bytes);
      return { name: `kplan-${shortDigest(report.name)}-${digest.slice(-20)}`, digest, bytes };
    });
    return { name, kind: report.kind, parts };
  });
  return Promise.all(bodies);
}
