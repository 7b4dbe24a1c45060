// The clusters that Argo CD knows, each by a Secret. Pure.
import { missingDependency } from '../../../gitops/failure.js';
import { publicUrl } from '../../../host/net/download.js';
import type { KubeObject } from '../../../objects/object.js';
import { bytesAt } from '../../../objects/secret.js';
import { SECRET_TYPE } from './kinds.js';
import type { DestinationSpec } from './specs.js';

export interface Registration {
  readonly name: string;
  readonly server: string;
  readonly secret: KubeObject | undefined;
}

export const IN_CLUSTER: Registration = {
  name: 'in-cluster',
  server: 'https://kubernetes.default.svc',
  secret: undefined,
};

export function textIn(secret: KubeObject | undefined, key: string): string {
  const bytes = bytesAt(secret ?? null, key);
  return bytes?.toString().trim() ?? '';
}

export function secretsOfType(objects: Iterable<KubeObject>, type: string): KubeObject[] {
  return [...objects].filter(({ kind, metadata }) => kind === 'Secret' && metadata.labels?.[SECRET_TYPE] === type);
}

export function withoutSlash(url: string): string {
  return url.replace(/\/+$/, '');
}

/** With Argo CD's own cluster, unless a Secret stands for that. */
export function registrationsIn(objects: Iterable<KubeObject>): Registration[] {
  const all = secretsOfType(objects, 'cluster').map((secret) => ({
    name: textIn(secret, 'name'),
    server: withoutSlash(textIn(secret, 'server')),
    secret,
  }));
  return all.some(({ server }) => server === IN_CLUSTER.server) ? all : [...all, IN_CLUSTER];
}

type Address = Pick<DestinationSpec, 'name' | 'server'>;

function registrationsAt({ name, server }: Address, registrations: readonly Registration[]): Registration[] {
  return registrations.filter((one) => (name ? one.name === name : one.server === withoutSlash(server)));
}

/** Whether a destination is known, and what may be deployed there. Credentials are no part of that. */
export function termsAt(destination: Address, registrations: readonly Registration[]): string[][] {
  return registrationsAt(destination, registrations).map(({ name, server, secret }) => [
    name,
    server,
    ...['namespaces', 'clusterResources', 'project'].map((key) => textIn(secret, key)),
  ]);
}

/** Where the Secrets cannot be read, any destination is taken to be registered. */
export function registrationOf(
  { name, server }: DestinationSpec,
  registrations: readonly Registration[],
  areComplete: boolean,
): Registration {
  if (Boolean(name) === Boolean(server)) {
    throw missingDependency('its destination must give either a server or a name', 'Give exactly one.');
  }
  const found = registrationsAt({ name, server }, registrations);
  const [first] = found;
  if (name && found.length > 1) {
    throw missingDependency(`${found.length} clusters are named ${name}`, 'Give the server.');
  }
  if (first) return first;
  if (!areComplete) return { name, server: withoutSlash(server), secret: undefined };
  throw missingDependency(
    `Argo CD has no cluster ${name || publicUrl(server)}`,
    'Check the destination, or add that cluster.',
  );
}
