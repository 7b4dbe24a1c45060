// Drift is what a person did. These tell that from the other ways in which a cluster moves.

const CONTROL_PLANE =
  /^(kube-(controller-manager|apiserver|scheduler|aggregator)|kubelet|k3s|cloud-controller-manager|clusterrole-aggregation-controller)$/;
/** By the names that controllers commonly write under, as cert-manager's injector of authorities does. */
const CONTROLLER = /(^|[-_./])(controller|controller-manager|operator|cainjector)$|^pilot-discovery$/;

/** What `kubectl rollout restart` leaves. It changes nothing about how the pods run. */
export const RESTART_ANNOTATION = 'kubectl.kubernetes.io/restartedAt';

/** Kubernetes at work, such as an autoscaler setting `replicas`. */
export function isControlPlane(manager: string | undefined): boolean {
  return CONTROL_PLANE.test(manager ?? '');
}

/** What such a manager adds to an object is its job. To overwrite the source's value is still drift. */
export function isController(manager: string): boolean {
  return isControlPlane(manager) || CONTROLLER.test(manager);
}

/** For a drifted field of a plan. A saved plan may list the control plane's writes, or a restart, as drift. */
export function isByHand({ path, manager }: { readonly path: string; readonly manager?: string }): boolean {
  return !isControlPlane(manager) && !path.includes(RESTART_ANNOTATION);
}
