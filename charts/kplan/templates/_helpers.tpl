{{- define "kplan.name" -}}
{{ ternary .Release.Name (printf "%s-kplan" .Release.Name) (contains "kplan" .Release.Name) | trunc 40 | trimSuffix "-" }}
{{- end }}

{{- define "kplan.selector" -}}
app.kubernetes.io/name: kplan
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "kplan.labels" -}}
{{ include "kplan.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* What a shard's key adds to a name. The controller names its Lease by the same rule. */}}
{{- define "kplan.shardSuffix" -}}
{{- if regexMatch "^[a-z0-9]([a-z0-9-]{0,18}[a-z0-9])?$" . }}-{{ . }}{{ else if . }}-{{ sha256sum . | trunc -20 }}{{ end -}}
{{- end }}
