apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  shop.ini: |
    [server]
    port = 8080
    log_level = {{ .Values.logLevel }}

    [basket]
    expires = 2h
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  DATABASE_PASSWORD: {{ .Values.databasePassword | b64enc }}
