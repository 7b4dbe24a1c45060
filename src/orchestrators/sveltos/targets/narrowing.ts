import { usageError } from '../../../flags/flags.js';
import { matchesGlob } from '../../../objects/text.js';

/** `--namespace`, `--cluster` and `--profile`: patterns, of which any one must fit. An empty list narrows nothing. */
export interface Narrowing {
  /** The clusters' namespaces. */
  readonly namespaces: readonly string[];
  /** `name` or `namespace/name` */
  readonly clusters: readonly string[];
  /** `Kind/name` */
  readonly profiles: readonly string[];
}

export function checkNarrowing(narrowing: Narrowing): Narrowing {
  const wrong = narrowing.profiles.find((profile) => !/^(ClusterProfile|Profile|\*)\/[^/]+$/.test(profile));
  if (wrong === undefined) return narrowing;
  const name = wrong.split('/').at(-1) || 'NAME';
  throw usageError(`--profile cannot be ${JSON.stringify(wrong)}`, `Write ClusterProfile/${name} or Profile/${name}.`);
}

function fitsAny(patterns: readonly string[], ...names: readonly string[]): boolean {
  return patterns.length === 0 || patterns.some((pattern) => names.some((name) => matchesGlob(pattern, name)));
}

export function keepsCluster(narrowing: Narrowing, cluster: { namespace?: string; name: string }): boolean {
  const { namespace = '', name } = cluster;
  return fitsAny(narrowing.namespaces, namespace) && fitsAny(narrowing.clusters, name, `${namespace}/${name}`);
}

export function keepsProfile({ profiles }: Narrowing, label: string): boolean {
  return fitsAny(profiles, label);
}

/** Whether it leaves out every ClusterProfile. */
export function keepsOnlyProfiles({ profiles }: Narrowing): boolean {
  return profiles.length > 0 && profiles.every((pattern) => pattern.startsWith('Profile/'));
}

/** The one namespace that is asked for, which a tenant may list where it may not list them all. */
export function onlyNamespace({ namespaces }: Narrowing): string | undefined {
  return namespaces.length === 1 && !/[*?]/.test(namespaces[0] ?? '') ? namespaces[0] : undefined;
}
