apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  labels: { tier: front }
  annotations: { stamp/time: '1' }
spec:
  replicas: 1
  minReadySeconds: 1
  revisionHistoryLimit: 1
  progressDeadlineSeconds: 100
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: web, image: 'registry.example/web:1' }] }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: settings, namespace: shop }
data: { licence: example-licence-1, pin: example-pin-1, built: '1', host: host-1, colour: shade-1 }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: noise, namespace: shop }
data: { count: '1' }
---
apiVersion: v1
kind: Service
metadata: { name: web, namespace: shop }
spec: { selector: { app: web }, ports: [{ port: 8081 }] }
