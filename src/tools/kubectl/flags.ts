// The flags of kubectl 1.34.
import type { ConnectionOptions, FieldValidation } from '../../cluster/cluster.js';
import {
  defineFlags,
  durationOf,
  isOn,
  parseBoolean,
  usageError,
  valueOf,
  valuesOf,
  type Arguments,
  type Flags,
} from '../../flags/flags.js';

const GLOBAL =
  defineFlags(`as= as-group= as-uid= cache-dir= certificate-authority= client-certificate= client-key= cluster=
  context= disable-compression insecure-skip-tls-verify kubeconfig= kuberc= log-flush-frequency= match-server-version
  n,namespace= password= profile= profile-output= request-timeout= s,server= tls-server-name= token= user= username=
  v,v= vmodule= warnings-as-errors`);
const INPUT = defineFlags('f,filename= k,kustomize= R,recursive dry-run=?client o,output=');
const WRITING = defineFlags(
  'allow-missing-template-keys field-manager= show-managed-fields template= validate=?strict record',
);
const DELETING = defineFlags('cascade=?background force grace-period= timeout= wait');

export const KUBECTL_VERBS: Readonly<Record<string, Flags>> = {
  apply: {
    ...GLOBAL,
    ...INPUT,
    ...WRITING,
    ...DELETING,
    ...defineFlags(
      'all applyset= force-conflicts openapi-patch overwrite prune prune-allowlist= l,selector= server-side subresource=',
    ),
  },
  create: { ...GLOBAL, ...INPUT, ...WRITING, ...defineFlags('edit raw= save-config l,selector= windows-line-endings') },
  replace: { ...GLOBAL, ...INPUT, ...WRITING, ...DELETING, ...defineFlags('raw= save-config subresource=') },
  delete: {
    ...GLOBAL,
    ...INPUT,
    ...DELETING,
    ...defineFlags('all A,all-namespaces field-selector= ignore-not-found i,interactive now raw= l,selector='),
  },
};

/** These alter the result in ways that are not modelled. */
export const UNMODELLED: Readonly<Record<string, string>> = {
  edit: 'Edit the file first.',
  raw: 'Give the object with -f instead.',
  record: 'Set the kubernetes.io/change-cause annotation in the manifest instead.',
  subresource: 'A plan covers whole objects only.',
  'warnings-as-errors': 'Leave it out, and put --fail-on warning before kubectl.',
};

export function kubectlConnection(args: Arguments): ConnectionOptions {
  const text = (name: string): string | undefined => valueOf(args, name) || undefined;
  const asGroups = valuesOf(args, 'as-group');
  return {
    kubeconfig: text('kubeconfig'),
    context: text('context'),
    cluster: text('cluster'),
    user: text('user'),
    namespace: text('namespace'),
    server: text('server'),
    token: text('token'),
    username: text('username'),
    password: text('password'),
    certificateAuthority: text('certificate-authority'),
    clientCertificate: text('client-certificate'),
    clientKey: text('client-key'),
    insecureSkipTlsVerify: isOn(args, 'insecure-skip-tls-verify') || undefined,
    tlsServerName: text('tls-server-name'),
    as: text('as'),
    asUid: text('as-uid'),
    asGroups: asGroups.length > 0 ? asGroups : undefined,
    requestTimeoutMs: durationOf(args, 'request-timeout') || undefined,
  };
}

export function validationOf(args: Arguments): FieldValidation {
  const word = valueOf(args, 'validate') ?? 'strict';
  if (word === 'strict' || parseBoolean(word) === true) return 'Strict';
  if (word === 'ignore' || parseBoolean(word) === false) return 'Ignore';
  if (word === 'warn') return 'Warn';
  throw usageError(`--validate cannot be ${JSON.stringify(word)}`, 'Use strict, warn or ignore.');
}
