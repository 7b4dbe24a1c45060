---
# Source: shop/templates/settings.yaml
apiVersion: v1
kind: Secret
metadata:
  name: shop
data:
  DATABASE_PASSWORD: ZXhhbXBsZS1vbmx5LXNlY29uZA==
---
# Source: shop/templates/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
data:
  shop.ini: |
    [server]
    port = 8080
    log_level = warn

    [basket]
    expires = 2h
---
# Source: shop/templates/services.yaml
apiVersion: v1
kind: Service
metadata:
  name: shop-metrics
spec:
  selector:
    app: shop
  ports:
    - name: metrics
      port: 9090
---
# Source: shop/templates/services.yaml
apiVersion: v1
kind: Service
metadata:
  name: shop-web
spec:
  selector:
    app: shop
  ports:
    - name: web
      port: 8080
---
# Source: shop/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 2
  selector:
    matchLabels:
      app: shop
  template:
    metadata:
      labels:
        app: shop
    spec:
      containers:
        - name: web
          image: registry.example/shop:1.5.0
          envFrom:
            - secretRef:
                name: shop
          volumeMounts:
            - name: settings
              mountPath: /etc/shop
      volumes:
        - name: settings
          configMap:
            name: shop
