// Whether a source's host may be contacted, and with which credentials.
import { checkHost, hostOf } from '../../../gitops/hosts.js';
import type { Login } from '../../../host/net/download.js';
import { stringAt } from '../../../objects/json.js';
import type { KubeObject } from '../../../objects/object.js';
import { bytesAt } from '../../../objects/secret.js';
import { noteLeaves } from '../../../secrets/ledger.js';
import { encodedLogin, loginIn } from '../../../sources/registry-login.js';
import type { Scope } from '../model/scope.js';
import { sourceSpecOf } from '../model/specs.js';
import { configType } from '../model/world.js';

export interface Access {
  /** The cluster names the host. */
  readonly isTrusted: boolean;
  readonly login: Login;
}

export function hostsNamedBy(objects: Iterable<KubeObject>): Set<string> {
  return new Set([...objects].flatMap((object) => stringAt(object, 'spec', 'url') ?? []).map(hostOf));
}

/** A Secret goes only where the cluster sends it already: the checkout could name any Secret, for any host. */
export async function accessTo(source: KubeObject, scope: Scope): Promise<Access> {
  const { url, secretRef, certSecretRef } = sourceSpecOf(source);
  const { namespace } = source.metadata;
  const isTrusted = checkHost(url, scope.policy);
  const isInUse = (name: string): boolean =>
    [...scope.live.values()].some(
      (other) =>
        other.metadata.namespace === namespace &&
        stringAt(other, 'spec', 'secretRef', 'name') === name &&
        hostOf(stringAt(other, 'spec', 'url') ?? '') === hostOf(url),
    );
  const read = async (name: string | undefined): Promise<KubeObject | null> =>
    name ? scope.home.cluster.get(configType('Secret'), { namespace, name }) : null;
  const [secret, certificates] = await Promise.all([
    read(secretRef && isInUse(secretRef.name) ? secretRef.name : undefined),
    read(certSecretRef?.name),
  ]);
  const authority = [certificates, secret]
    .flatMap((one) => bytesAt(one, 'ca.crt') ?? bytesAt(one, 'caFile') ?? [])
    .at(0);
  const authorization = secret && authorizationIn(secret, hostOf(url));
  noteLeaves(scope.ledger, authorization?.split(' ')[1]);
  return { isTrusted, login: { ...(authorization && { authorization }), authority: authority?.toString() } };
}

/** Undefined for a Secret with an SSH key. Git then uses the user's own. */
function authorizationIn(secret: KubeObject, host: string): string | undefined {
  const token = bytesAt(secret, 'bearerToken');
  if (token) return `Bearer ${token}`;
  const hasLogin = ['username', '.dockerconfigjson'].some((key) => bytesAt(secret, key));
  return hasLogin ? `Basic ${encodedLogin(loginIn(secret, '', host))}` : undefined;
}
