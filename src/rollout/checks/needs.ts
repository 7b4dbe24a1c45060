// The objects without which a pod cannot start.
import { listAt, own, stringAt, type Json } from '../../objects/json.js';
import type { Ref } from '../../objects/object.js';
import type { Path } from '../../objects/path.js';
import {
  CLAIM,
  CONFIG_MAP,
  PRIORITY_CLASS,
  refTo,
  RUNTIME_CLASS,
  SECRET,
  SERVICE_ACCOUNT,
  type Kind,
} from '../kinds.js';
import { containersOf, type Workload } from '../workload.js';

export interface Need {
  readonly ref: Ref;
  readonly key?: string;
  /** In the pod's spec. */
  readonly path: Path;
  /** The start of a sentence that ends in the object's name. */
  readonly use: string;
  readonly isOptional: boolean;
}

/** Where one field names an object. */
interface Source extends Pick<Need, 'path' | 'use'> {
  readonly kind: Kind;
  readonly fields: Json | undefined;
}

function needOf({ kind, fields, path, use }: Source, { pod }: Workload, key = stringAt(fields, 'key')): Need[] {
  const name = stringAt(fields, 'name') ?? stringAt(fields, 'secretName') ?? stringAt(fields, 'claimName');
  if (!name) return [];
  return [{ ref: refTo(kind, name, pod.namespace), key, path, use, isOptional: own(fields, 'optional') === true }];
}

export function needsOf(workload: Workload): Need[] {
  return [...environmentNeeds(workload), ...volumeNeeds(workload), ...admissionNeeds(workload)];
}

/** What a container reads once, as it starts. */
export function environmentNeeds(workload: Workload): Need[] {
  const sources = containersOf(workload.pod.spec).flatMap(({ fields: container, path }): Source[] => [
    ...listAt(container, 'env').flatMap((variable) => {
      const name = stringAt(variable, 'name') ?? '';
      return Object.entries({ configMapKeyRef: CONFIG_MAP, secretKeyRef: SECRET }).map(([field, kind]) => ({
        kind,
        fields: own(own(variable, 'valueFrom'), field),
        path: [...path, 'env', { name }, 'valueFrom', field],
        use: `env ${name} reads`,
      }));
    }),
    ...listAt(container, 'envFrom').flatMap((source, index) =>
      Object.entries({ configMapRef: CONFIG_MAP, secretRef: SECRET }).map(([field, kind]) => ({
        kind,
        fields: own(source, field),
        path: [...path, 'envFrom', index, field],
        use: 'it loads',
      })),
    ),
  ]);
  return sources.flatMap((source) => needOf(source, workload));
}

/** The kubelet sets up only the volumes that are mounted. The scheduler wants every claim. */
export function volumeNeeds(workload: Workload): Need[] {
  const { spec } = workload.pod;
  const mounts = containersOf(spec).flatMap(({ fields }) => listAt(fields, 'volumeMounts'));
  const mounted = new Set(mounts.map((mount) => own(mount, 'name')));
  const claimTemplates = listAt(workload.object, 'spec', 'volumeClaimTemplates');
  const replaced = new Set(claimTemplates.map((template) => stringAt(template, 'metadata', 'name')));

  const sources = listAt(spec, 'volumes').flatMap((volume): Source[] => {
    const name = stringAt(volume, 'name') ?? '';
    if (replaced.has(name)) return [];
    const use = `volume ${name} mounts`;
    const within = (holder: Json, path: Path, kinds: Readonly<Record<string, Kind>>): Source[] =>
      Object.entries(kinds).map(([field, kind]) => ({
        kind,
        fields: own(holder, field),
        path: ['volumes', { name }, ...path, field],
        use,
      }));
    const claim = within(volume, [], { persistentVolumeClaim: CLAIM });
    if (!mounted.has(name)) return claim;
    const files = { configMap: CONFIG_MAP, secret: SECRET };
    const projected = listAt(volume, 'projected', 'sources').flatMap((source, index) =>
      within(source, ['projected', 'sources', index], files),
    );
    return [...claim, ...within(volume, [], files), ...projected];
  });
  return sources.flatMap((source) => {
    const keys = listAt(source.fields, 'items').map((item) => stringAt(item, 'key'));
    return keys.length > 0 ? keys.flatMap((key) => needOf(source, workload, key)) : needOf(source, workload);
  });
}

/** Without these the server refuses the pod. */
function admissionNeeds({ pod }: Workload): Need[] {
  const named = (field: string, use: string, kind: Kind, namespace?: string): Need[] => {
    const name = stringAt(pod.spec, field);
    return name ? [{ ref: refTo(kind, name, namespace), path: [field], use, isOptional: false }] : [];
  };
  const account = stringAt(pod.spec, 'serviceAccountName') ? 'serviceAccountName' : 'serviceAccount';
  return [
    ...named(account, 'it runs as', SERVICE_ACCOUNT, pod.namespace),
    ...named('priorityClassName', 'it names', PRIORITY_CLASS),
    ...named('runtimeClassName', 'it names', RUNTIME_CLASS),
  ];
}
