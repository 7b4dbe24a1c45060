// A custom kind, in whatever group a test picks so as not to meet another's.
export function definition(group, properties) {
  const openAPIV3Schema = { type: 'object', properties: { spec: { type: 'object', properties } } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      names: { kind: 'Widget', plural: 'widgets' },
      scope: 'Namespaced',
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  };
}

export function widget(group, spec, name = 'one') {
  return { apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name }, spec };
}
