$schema: ../../../../schemas/config.schema.json
rules:
  - group: apps
    kind: Deploy*
    namespace: shop
    name: web
    labels: { tier: front }
    ignore: spec.replicas
  - labels: tier in (front,back)
    ignore: ['metadata.annotations["stamp/*"]']
    filter: del(.spec.minReadySeconds)
  - kind: ConfigMap
    filter: ['select(.metadata.name != "noise")']
    mask: data.licence
  - kind: ConfigMap
    mask: [/data/pin]
    jsonPointers: [/data/built]
    jqPathExpressions: [.data.host]
  - ignoreManager: tuner
  - ignoreManager: [scaler]
    managedFieldsManagers: [injector]
  - kind: ServiceAccount
    onlyOwned: true
ignoreDifferences:
  - group: apps
    kind: Deployment
    namespace: shop
    name: web
    jsonPointers: [/spec/revisionHistoryLimit]
    jqPathExpressions: [.spec.progressDeadlineSeconds]
    managedFieldsManagers: [kube-controller-manager]
show:
  kinds: [Deployment, ConfigMap]
  namespaces: [shop]
  names: [web, settings, noise]
  actions: [create, update, replace, delete, orphan, unchanged]
