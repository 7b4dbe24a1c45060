// The flags of Helm 3.19 and 4.2 together. Each is passed on, so the user's helm refuses those that it lacks.
import { defineFlags, isOn, type Arguments, type Flags, type GivenFlag } from '../../flags/flags.js';
import { DURATION, INTEGER, NUMBER } from '../../flags/values.js';

export const CONNECTION_FLAGS =
  defineFlags(`n,namespace= kubeconfig= kube-context= kube-apiserver= kube-token= kube-as-user=
  kube-as-group= kube-ca-file= kube-insecure-skip-tls-verify kube-tls-server-name=`);

/** Those of Kubernetes' logging library. They are not passed on: at a high level, helm logs what it reads. */
export const LOGGING_FLAGS =
  defineFlags(`v,v= vmodule= add-dir-header alsologtostderr log-backtrace-at= log-dir= log-file=
  log-file-max-size= logtostderr one-output skip-headers skip-log-headers stderrthreshold=`);

export const VALUE_SYNTAXES = {
  timeout: DURATION,
  'history-max': INTEGER,
  'burst-limit': INTEGER,
  qps: NUMBER,
  v: INTEGER,
};

const GLOBAL: Flags = {
  ...CONNECTION_FLAGS,
  ...LOGGING_FLAGS,
  ...defineFlags(`debug burst-limit= qps= color= colour= content-cache= registry-config= repository-cache= repository-config=
    dry-run=?client no-hooks timeout= wait=?true`),
};

export const VALUE_FLAGS = defineFlags('f,values= set= set-string= set-json= set-file= set-literal=');

const WRITING = defineFlags('force force-replace force-conflicts wait-for-jobs');

const RENDERING: Flags = {
  ...GLOBAL,
  ...WRITING,
  ...VALUE_FLAGS,
  ...defineFlags(`atomic rollback-on-failure create-namespace skip-crds take-ownership l,labels= description= o,output=
    hide-notes hide-secret render-subchart-notes enable-dns disable-openapi-validation skip-schema-validation
    post-renderer= post-renderer-args= dependency-update devel version= repo= username= password= pass-credentials
    ca-file= cert-file= key-file= insecure-skip-tls-verify plain-http keyring= verify`),
};

/** `helm template` has none of these. */
export const UPGRADE_ONLY = defineFlags(
  'i,install reuse-values reset-values reset-then-reuse-values cleanup-on-fail history-max=',
);
const METHOD: Flags = { 'server-side': { value: 'METHOD', choices: ['true', 'false', 'auto'] } };
const UNINSTALL: Flags = { ...GLOBAL, ...defineFlags('cascade= description= ignore-not-found keep-history') };

export const HELM_VERBS: Readonly<Record<string, Flags>> = {
  install: { ...RENDERING, ...defineFlags('g,generate-name name-template= replace server-side') },
  upgrade: { ...RENDERING, ...UPGRADE_ONLY, ...METHOD },
  rollback: { ...GLOBAL, ...WRITING, ...METHOD, ...defineFlags('cleanup-on-fail history-max= recreate-pods') },
  uninstall: UNINSTALL,
  un: UNINSTALL,
  del: UNINSTALL,
  delete: UNINSTALL,
};

/** Helm 4 has a new name for `--atomic`. */
export function rollsBackOnFailure(args: Arguments): boolean {
  return isOn(args, 'atomic') || isOn(args, 'rollback-on-failure');
}

export function valueFlagsIn<F extends GivenFlag>(flags: readonly F[]): F[] {
  return flags.filter(({ name }) => Object.hasOwn(VALUE_FLAGS, name));
}

const SOURCE_FLAGS =
  defineFlags(`version= devel repo= username= password= pass-credentials ca-file= cert-file= key-file=
  insecure-skip-tls-verify plain-http registry-config= repository-cache= repository-config= content-cache=`);

/** Those that say where a chart is and how to get it. */
export function sourceFlagsIn(flags: readonly GivenFlag[]): GivenFlag[] {
  return flags.filter(({ name }) => Object.hasOwn(SOURCE_FLAGS, name));
}
