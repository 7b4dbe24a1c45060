// What an AppProject allows. Pure.
import { publicUrl } from '../../../host/net/download.js';
import { groupKindOf, groupOf, type Ref } from '../../../objects/object.js';
import { matchesAnyNamespace, matchesName, matchesPath } from './glob.js';
import { textIn, type Registration } from './registrations.js';
import type { ProjectSpec } from './specs.js';

export interface Placement {
  readonly name: string;
  readonly project: ProjectSpec;
  readonly cluster: Registration;
}

/** As Argo CD compares them. The SSH and the HTTPS form of one repository differ. */
export function normalUrl(url: string): string {
  const bare = url
    .trim()
    .toLowerCase()
    .replace(/\.git$/, '');
  return /^[\w.-]+@/.test(bare) ? bare.replace(':', '/') : bare.replace(/^ssh:\/\//, '');
}

function isDenial(pattern: string): boolean {
  return pattern.startsWith('!');
}

/** A denial fits all that it does not deny. */
function fits(pattern: string, text: string, matches = matchesName): boolean {
  return isDenial(pattern) ? !matches(pattern.slice(1), text) : pattern === '*' || matches(pattern, text);
}

function allowsSource({ sourceRepos }: ProjectSpec, url: string): boolean {
  const isFit = (pattern: string): boolean => fits(pattern.replace(/[^!].*/, normalUrl), normalUrl(url), matchesPath);
  return sourceRepos.some(isFit) && sourceRepos.filter(isDenial).every(isFit);
}

function allowsDestination({ name, project, cluster }: Placement, namespace: string): boolean {
  const verdicts = project.destinations.map((entry) => {
    const isName = cluster.name !== '' && fits(entry.name, cluster.name);
    const isServer = cluster.server !== '' && fits(entry.server, cluster.server);
    const isNamespace = fits(entry.namespace, namespace);
    if ((isName || isServer) && isNamespace) return 'allows';
    const denials = [
      !isName && isDenial(entry.name),
      !isServer && isDenial(entry.server) && isNamespace,
      !isNamespace && isDenial(entry.namespace) && isServer,
    ];
    return denials.includes(true) ? 'denies' : 'passes';
  });
  const isItsOwn = !project.permitOnlyProjectScopedClusters || textIn(cluster.secret, 'project') === name;
  return isItsOwn && verdicts.includes('allows') && !verdicts.includes('denies');
}

/** Where the Secrets cannot be read, a cluster is known by its name or its server alone. */
function isKnownInFull({ name, server, secret }: Registration): boolean {
  return secret !== undefined || (name !== '' && server !== '');
}

function faultOfDestination(placement: Placement, namespace: string): string | undefined {
  const { name, cluster } = placement;
  if (!isKnownInFull(cluster) || allowsDestination(placement, namespace)) return undefined;
  return `the project ${name} does not allow the namespace ${JSON.stringify(namespace)} of ${cluster.name || cluster.server}`;
}

interface Request {
  /** The Application's own, if that is not Argo CD's. */
  readonly foreignNamespace: string | undefined;
  readonly urls: readonly string[];
  readonly destinationNamespace: string;
}

export function faultOfApplication(placement: Placement, request: Request): string | undefined {
  const { name, project } = placement;
  const { foreignNamespace, urls, destinationNamespace } = request;
  if (foreignNamespace && !matchesAnyNamespace(project.sourceNamespaces, foreignNamespace)) {
    return `the project ${name} takes no Applications from the namespace ${foreignNamespace}`;
  }
  const url = urls.find((one) => !allowsSource(project, one));
  if (url !== undefined) return `the project ${name} does not allow the source ${publicUrl(url)}`;
  return faultOfDestination(placement, destinationNamespace);
}

/** `ref` has a namespace if its kind does. */
export function faultOfObject(placement: Placement, ref: Ref): string | undefined {
  const { name, project } = placement;
  const isListed = (list: ProjectSpec['clusterResourceWhitelist']): boolean =>
    list.some(
      (entry) =>
        matchesName(entry.group, groupOf(ref.apiVersion)) &&
        matchesName(entry.kind, ref.kind) &&
        matchesName(entry.name || '*', ref.name),
    );
  const allowed = ref.namespace ? project.namespaceResourceWhitelist : project.clusterResourceWhitelist;
  const denied = ref.namespace ? project.namespaceResourceBlacklist : project.clusterResourceBlacklist;
  if ((allowed && !isListed(allowed)) || isListed(denied)) {
    return `the project ${name} does not allow this ${groupKindOf(ref)}`;
  }
  return ref.namespace ? faultOfDestination(placement, ref.namespace) : undefined;
}

/** A cluster's Secret may keep Argo CD to some namespaces. */
export function faultOfReach({ name, secret }: Registration, { namespace }: Ref): string | undefined {
  const namespaces: readonly string[] = textIn(secret, 'namespaces').match(/[^\s,]+/g) ?? [];
  const isManaged = namespace ? namespaces.includes(namespace) : textIn(secret, 'clusterResources') === 'true';
  if (namespaces.length === 0 || isManaged) return undefined;
  return `Argo CD manages only the namespaces ${namespaces.join(', ')} of the cluster ${name}`;
}

/** The user that a sync acts as, where impersonation is on. Undefined if the project names none. */
export function accountOf(
  { project, cluster }: Placement,
  namespace: string,
  ownNamespace: string,
): string | undefined {
  const account = project.destinationServiceAccounts.find(
    (entry) => matchesName(entry.server, cluster.server) && matchesName(entry.namespace, namespace),
  )?.defaultServiceAccount;
  if (!account) return undefined;
  return `system:serviceaccount:${account.includes(':') ? account : `${namespace || ownNamespace}:${account}`}`;
}
