// The Flux that is installed: its version, and the flags of its controllers. Pure.
import { listAt, stringAt } from '../../../objects/json.js';
import type { KubeObject } from '../../../objects/object.js';

/** The 9 of Flux 2.9, the newest that is modelled. */
export const NEWEST_MINOR = 9;

export interface Controller {
  /** Undefined where it cannot be read. */
  readonly minor: number | undefined;
  readonly args: readonly string[];
}

export interface Installation {
  readonly kustomize: Controller;
  readonly helm: Controller;
}

/** How far the minor version of each controller's 1.x lies behind that of Flux. */
const BEHIND = { 'kustomize-controller': 0, 'helm-controller': 3 } as const;

/** `namespace` is Flux's own, which its installer labels with the version. */
export function installationFrom(deployments: readonly KubeObject[], namespace: KubeObject | null): Installation {
  const controller = (name: keyof typeof BEHIND): Controller => {
    const deployment = deployments.find(({ metadata }) => metadata.name === name) ?? null;
    const container = listAt(deployment, 'spec', 'template', 'spec', 'containers')[0];
    const ofImage = /:v1\.(\d+)\./.exec(stringAt(container, 'image') ?? '')?.[1];
    const labels = [deployment, namespace].map(
      (object) => object?.metadata.labels?.['app.kubernetes.io/version'] ?? '',
    );
    const ofLabel = labels.map((label) => /^v?2\.(\d+)/.exec(label)?.[1]).find(Boolean);
    const minor = ofImage ? Number(ofImage) + BEHIND[name] : Number(ofLabel);
    return { minor: Number.isNaN(minor) ? undefined : minor, args: listAt(container, 'args').map(String) };
  };
  return { kustomize: controller('kustomize-controller'), helm: controller('helm-controller') };
}

export function isAtLeast({ minor = NEWEST_MINOR }: Controller, wanted: number): boolean {
  return minor >= wanted;
}

/** Every value of a flag, with its lists split. A switch gives `true`. */
export function flagValues({ args }: Controller, flag: string): string[] {
  return args.flatMap((arg) => {
    if (arg === `--${flag}`) return ['true'];
    return arg.startsWith(`--${flag}=`) ? arg.slice(flag.length + 3).split(',') : [];
  });
}

/** Undefined where the gate is not set. */
export function featureGate(controller: Controller, name: string): boolean | undefined {
  const setting = flagValues(controller, 'feature-gates').findLast((gate) => gate.startsWith(`${name}=`));
  return setting === undefined ? undefined : setting.endsWith('=true');
}
