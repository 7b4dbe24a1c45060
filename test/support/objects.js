// Small valid objects. `metadata` is added to the name.
export function configMap(name, data = {}, metadata = {}) {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, ...metadata }, data };
}

export function secret(name, stringData = {}, metadata = {}) {
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name, ...metadata }, stringData };
}

export function service(name, spec = {}, metadata = {}) {
  const usual = { selector: { app: name }, ports: [{ name: 'http', port: 80 }] };
  return { apiVersion: 'v1', kind: 'Service', metadata: { name, ...metadata }, spec: { ...usual, ...spec } };
}

/** `container` is added to its one container and `pod` to the pod's spec; the rest to the Deployment's. */
export function deployment(name, { container, pod, ...spec } = {}, metadata = {}) {
  const containers = [{ name: 'main', image: 'registry.example/app:1', ...container }];
  const template = { metadata: { labels: { app: name } }, spec: { containers, ...pod } };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, ...metadata },
    spec: { selector: { matchLabels: { app: name } }, template, ...spec },
  };
}
