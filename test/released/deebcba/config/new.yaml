apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  labels: { tier: front }
  annotations: { stamp/time: '2' }
spec:
  replicas: 2
  minReadySeconds: 2
  revisionHistoryLimit: 2
  progressDeadlineSeconds: 200
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: web, image: 'registry.example/web:2' }] }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: settings, namespace: shop }
data: { licence: example-licence-2, pin: example-pin-2, built: '2', host: host-2, colour: shade-2 }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: noise, namespace: shop }
data: { count: '2' }
---
apiVersion: v1
kind: Service
metadata: { name: web, namespace: shop }
spec: { selector: { app: web }, ports: [{ port: 8082 }] }
