{{- $ports := dict "web" 8080 }}
{{- if .Values.metrics }}{{ $_ := set $ports "metrics" 9090 }}{{ end }}
{{- if .Values.debugService }}{{ $_ := set $ports "debug" 6060 }}{{ end }}
{{- range $name, $port := $ports }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
spec:
  selector:
    app: {{ $.Release.Name }}
  ports:
    - name: {{ $name }}
      port: {{ $port }}
{{- end }}
