{{- range $key := .Values.shards }}
{{- $suffix := include "kplan.shardSuffix" (toString $key) }}
{{- with $ }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "kplan.name" . }}{{ $suffix }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "kplan.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "kplan.selector" . | nindent 6 }}
      app.kubernetes.io/component: controller{{ $suffix }}
  template:
    metadata:
      labels:
        {{- include "kplan.labels" . | nindent 8 }}
        app.kubernetes.io/component: controller{{ $suffix }}
      annotations:
        {{- $scrape := dict "prometheus.io/scrape" "true" "prometheus.io/port" "8080" }}
        {{- mergeOverwrite $scrape .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "kplan.name" . }}
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: controller
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion | toString) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - controller
            - {{ printf "--shard-key=%s" (toString $key) | quote }}
            - --mode={{ .Values.mode }}
            {{- if eq (toString .Values.forecast) "false" }}
            - --no-forecast
            {{- end }}
            - --resync={{ .Values.resync }}
            - --timeout={{ .Values.timeout }}
            - --concurrency={{ .Values.concurrency }}
            - --lease-namespace={{ .Release.Namespace }}
            - --lease-duration={{ .Values.leaseDuration }}
            - --listen=:8080
          env:
            - { name: HOME, value: /tmp }
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - { name: http, containerPort: 8080 }
          # Comparing a very large plan keeps the process busy for some seconds.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 10
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: scratch, mountPath: /tmp }
      volumes:
        - name: scratch
          emptyDir: { sizeLimit: {{ .Values.scratchSize }} }
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
{{- end }}
{{- end }}
