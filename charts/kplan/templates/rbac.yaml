{{- $name := include "kplan.name" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "kplan.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "kplan.labels" . | nindent 4 }}
rules:
  # Sveltos's own objects, the clusters and the sources are only ever read.
  - apiGroups: [config.projectsveltos.io]
    resources: [clusterprofiles, profiles, clustersummaries]
    verbs: [get, list, watch]
  - apiGroups: [lib.projectsveltos.io]
    resources: [sveltosclusters, clustersets, sets]
    verbs: [get, list, watch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters]
    verbs: [get, list, watch]
  - apiGroups: [controlplane.cluster.x-k8s.io]
    resources: [kubeadmcontrolplanes]
    verbs: [get, list, watch]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [gitrepositories, ocirepositories, buckets]
    verbs: [get, list, watch]
  # References and kubeconfigs are read. The parts of reports are created and deleted, and never edited.
  - apiGroups: ['']
    resources: [configmaps, secrets]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [kplan.dev]
    resources: [planreports]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [kplan.dev]
    resources: [planreports/status]
    verbs: [update]
  {{- with .Values.rbac.extraRules }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "kplan.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "kplan.labels" . | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames:
      {{- range .Values.shards }}
      - kplan-controller{{ include "kplan.shardSuffix" (toString .) }}
      {{- else }}
      {{- fail "shards must list at least one key; '' is the shard of clusters with none" }}
      {{- end }}
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "kplan.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }} }
---
# With the right to get ConfigMaps, this is all that `kplan show dryrun` needs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-reader
  labels:
    {{- include "kplan.labels" . | nindent 4 }}
    {{- if .Values.rbac.aggregateToView }}
    rbac.authorization.k8s.io/aggregate-to-view: 'true'
    {{- end }}
rules:
  - apiGroups: [kplan.dev]
    resources: [planreports]
    verbs: [get, list, watch]
