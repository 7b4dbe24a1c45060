// What the benchmarks deploy.
import { randomBytes } from 'node:crypto';
import { configMap, deployment, secret, service } from '../test/support/objects.js';
import { definition } from '../test/support/widgets.js';

export const RESOURCES = { Deployment: 'deployments', Service: 'services', ConfigMap: 'configmaps' };

/** Deployments, Services and ConfigMaps in equal parts. In version 2, one in twenty differs. */
export function objects(count, version) {
  return Array.from({ length: count }, (_, index) => {
    const name = `item-${index}`;
    const v = index % 20 === 0 ? version : 1;
    const container = { image: `registry.example/app:${v}`, resources: { requests: { cpu: '100m', memory: '64Mi' } } };
    if (index % 3 === 0) return deployment(name, { container });
    return index % 3 === 1
      ? service(name, { ports: [{ name: 'http', port: 80, targetPort: 8000 + v }] })
      : configMap(name, { settings: `version = ${v}\n` });
  });
}

/**
 * Fifty Deployments with their Services, their pods and fifty nodes. Version 2 gives every Deployment a new image, drops
 * a key that they all read, and points one Service at pods that do not exist.
 */
export function busyNamespace(podCount) {
  const names = Array.from({ length: 50 }, (_, index) => `part-${index}`);
  const container = (version) => ({
    image: `registry.example/app:${version}`,
    env: [{ name: 'MODE', valueFrom: { configMapKeyRef: { name: 'settings', key: 'mode' } } }],
    ports: [{ name: 'http', containerPort: 8080 }],
    resources: { requests: { cpu: '100m', memory: '64Mi' } },
  });
  const workload = (name, version) =>
    deployment(name, { replicas: podCount / names.length, container: container(version) });
  const allocatable = { cpu: '64', memory: '256Gi', pods: '250' };
  return {
    nodes: names.map((name) => ({ metadata: { name }, status: { allocatable } })),
    pods: Array.from({ length: podCount }, (_, index) => {
      const name = names[index % names.length];
      const { metadata, spec } = workload(name, 1).spec.template;
      return { metadata: { ...metadata, name: `${name}-${index}` }, spec: { ...spec, nodeName: name } };
    }),
    manifests: (version) => [
      configMap('settings', version === 1 ? { mode: 'fast' } : { speed: 'fast' }),
      ...names.flatMap((name, index) => {
        const app = index === 0 && version === 2 ? 'gone' : name;
        return [
          workload(name, version),
          service(name, { selector: { app }, ports: [{ port: 80, targetPort: 'http' }] }),
        ];
      }),
    ],
  };
}

/** Ten definitions, about 4.5 MB of YAML in all, mostly descriptions, as real ones are. Each changes in version 2. */
export function definitions(version) {
  const prose = (at) =>
    `Field ${at} sets how the operator treats this part of the workload.\nLeave it out to take the default of the cluster.`;
  const fields = (depth, at) =>
    Object.fromEntries(
      Array.from({ length: depth === 0 ? 13 : 10 }, (_, index) => [
        `field${index}`,
        depth === 0
          ? {
              type: 'string',
              description: prose(`${at}.${index}`) + (index === 0 && at.endsWith('0') ? ` Since ${version}.` : ''),
            }
          : { type: 'object', description: prose(at), properties: fields(depth - 1, `${at}.${index}`) },
      ]),
    );
  return Array.from({ length: 10 }, (_, index) => definition(`group${index}.bench.test`, fields(2, 'spec')));
}

/** Secrets with a password, a token and a private key, all new on each call. With every tenth, a ConfigMap copies one. */
export function secrets(count) {
  const random = (bytes) => randomBytes(bytes).toString('base64');
  const boundary = (word) => `-----${word} PRIVATE KEY-----\n`;
  return Array.from({ length: count }, (_, index) => {
    const name = `item-${index}`;
    const password = random(18);
    const key = boundary('BEGIN') + random(1200).replace(/.{64}/g, '$&\n') + boundary('END');
    const copy = configMap(name, { 'app.ini': `[db]\nhost = db-${index}\nlogin = app/${password}\n` });
    return [secret(name, { password, token: random(30), 'tls.key': key }), ...(index % 10 === 0 ? [copy] : [])];
  }).flat();
}

const HELPERS = `{{- define "labels" -}}
app.kubernetes.io/instance: {{ .Release.Name }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}
`;

const COMPONENTS = `{{- range $index := until (int .Values.components) }}
{{- $name := printf "part-%d" $index }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  labels: {{- include "labels" $ | nindent 4 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {{- include "labels" $ | nindent 4 }}
data:
  settings: {{ tpl $.Values.settings $ | quote }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "labels" $ | nindent 4 }}
spec:
  selector: {app: {{ $name }}}
  ports: [{name: http, port: 80}]
---
apiVersion: {{ if $.Capabilities.APIVersions.Has "apps/v1" }}apps/v1{{ else }}extensions/v1beta1{{ end }}
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "labels" $ | nindent 4 }}
spec:
  selector:
    matchLabels: {app: {{ $name }}}
  template:
    metadata:
      labels: {app: {{ $name }}}
      annotations:
        checksum/settings: {{ tpl $.Values.settings $ | sha256sum }}
    spec:
      serviceAccountName: {{ $name }}
      containers:
        - name: main
          image: registry.example/app:{{ $.Chart.Version }}
          resources: {{- toYaml $.Values.resources | nindent 12 }}
{{- end }}
`;

const KEYS = `{{- $kept := lookup "v1" "Secret" .Release.Namespace "keys" }}
apiVersion: v1
kind: Secret
metadata:
  name: keys
data:
  password: {{ dig "data" "password" (randAlphaNum 20 | b64enc) $kept }}
  token: {{ randAlphaNum 20 | b64enc }}
`;

export const CHART_OBJECTS = 101;

/**
 * The files of a chart as they are published: with helpers, `tpl` and capabilities, a password that `lookup` keeps, and
 * a token that each render draws anew. Every object changes with the version.
 */
export function chart(version) {
  const values = {
    components: (CHART_OBJECTS - 1) / 4,
    settings: 'version = {{ .Chart.Version }}\nnamespace = {{ .Release.Namespace }}\n',
    resources: { requests: { cpu: '100m', memory: '64Mi' } },
  };
  return {
    'Chart.yaml': `apiVersion: v2\nname: shop\nversion: ${version}.0.0\n`,
    'values.yaml': JSON.stringify(values),
    'templates/_helpers.tpl': HELPERS,
    'templates/components.yaml': COMPONENTS,
    'templates/keys.yaml': KEYS,
  };
}

/** Every object's stamp differs between the versions, so both sides of all go through jq. So does one image in 20. */
export function stampedDeployments(count, version) {
  const metadata = { annotations: { 'example.com/stamp': String(version) } };
  return Array.from({ length: count }, (_, index) => {
    const container = {
      image: `registry.example/app:${index % 20 === 0 ? version : 1}`,
      env: [{ name: 'MODE', value: 'fast' }],
      resources: { requests: { cpu: '100m', memory: '64Mi' } },
    };
    return deployment(`item-${index}`, { container }, metadata);
  });
}
