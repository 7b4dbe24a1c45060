// The main controls of Kubernetes' Pod Security Standards. Pure.
import { entriesOf, getIn, listAt, own, type Json } from '../../objects/json.js';

interface Pod {
  readonly spec: Json | undefined;
  readonly containers: readonly Json[];
  /** Of each container. */
  readonly contexts: readonly (Json | undefined)[];
  /** A setting of each container, which falls back to the pod's. */
  effective(...keys: readonly string[]): (Json | undefined)[];
}

type Controls = Readonly<Record<string, (pod: Pod) => boolean>>;

const BASELINE_CAPABILITIES = `AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID
  SETPCAP SETUID SYS_CHROOT`.split(/\s+/);
const RESTRICTED_VOLUMES = `name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected
  secret`.split(/\s+/);

function addsCapabilityBeyond(allowed: readonly string[], { contexts }: Pod): boolean {
  return contexts
    .flatMap((context) => listAt(context, 'capabilities', 'add'))
    .some((name) => !allowed.includes(String(name)));
}

const BASELINE: Controls = {
  'host namespaces': ({ spec }) => ['hostNetwork', 'hostPID', 'hostIPC'].some((field) => own(spec, field) === true),
  'privileged containers': ({ contexts }) => contexts.some((context) => own(context, 'privileged') === true),
  'added capabilities': (pod) => addsCapabilityBeyond(BASELINE_CAPABILITIES, pod),
  'hostPath volumes': ({ spec }) => listAt(spec, 'volumes').some((volume) => own(volume, 'hostPath')),
  'host ports': ({ containers }) =>
    containers.flatMap((one) => listAt(one, 'ports')).some((port) => own(port, 'hostPort')),
  'an unmasked /proc': ({ contexts }) => contexts.some((context) => own(context, 'procMount') === 'Unmasked'),
  'unconfined profiles': (pod) =>
    ['seccompProfile', 'appArmorProfile'].some((field) => pod.effective(field, 'type').includes('Unconfined')),
};

const RESTRICTED: Controls = {
  ...BASELINE,
  'added capabilities': (pod) => addsCapabilityBeyond(['NET_BIND_SERVICE'], pod),
  'capabilities that are not dropped': ({ contexts }) =>
    contexts.some((context) => !listAt(context, 'capabilities', 'drop').includes('ALL')),
  'privilege escalation': ({ contexts }) =>
    contexts.some((context) => own(context, 'allowPrivilegeEscalation') !== false),
  'running as root': (pod) =>
    pod.effective('runAsNonRoot').some((is) => is !== true) || pod.effective('runAsUser').includes(0),
  'no seccomp profile': (pod) => pod.effective('seccompProfile', 'type').includes(undefined),
  'other types of volume': ({ spec }) =>
    listAt(spec, 'volumes')
      .flatMap(entriesOf)
      .some(([field]) => !RESTRICTED_VOLUMES.includes(field)),
};

const CONTROLS: ReadonlyMap<string, Controls> = new Map([
  ['baseline', BASELINE],
  ['restricted', RESTRICTED],
]);

/** What the pod does that the level forbids. */
export function podSecurityBreaches(spec: Json | undefined, level: string): string[] {
  const containers = [...listAt(spec, 'initContainers'), ...listAt(spec, 'containers')];
  const contexts = containers.map((container) => own(container, 'securityContext'));
  const effective: Pod['effective'] = (...keys) =>
    contexts.map((context) => getIn(context, keys) ?? getIn(spec, ['securityContext', ...keys]));
  const pod = { spec, containers, contexts, effective };
  return Object.entries(CONTROLS.get(level) ?? {}).flatMap(([name, isBreached]) => (isBreached(pod) ? [name] : []));
}
