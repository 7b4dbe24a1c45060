// The suite also runs on the oldest Kubernetes and Helm that kplan supports, which lack some of what it tests.
import { kubernetesMinor } from '../../scripts/lib/toolchain.mjs';
import { toolchain } from './programs.js';

export const OLD_KUBERNETES = 'Kubernetes is too old';
export const OLD_HELM = 'Helm is too old';

/** kubectl is of the server's version. */
export function isKubernetesBefore(minor) {
  return kubernetesMinor(toolchain()) < minor;
}

/** `--take-ownership` came with Helm 3.17. */
export function lacksFlagIn(line, helm) {
  const minor = Number(toolchain().programs.helm3.version.split('.')[1]);
  return helm === 3 && minor < 17 && line.includes('--take-ownership');
}
