# An account that can plan any deploy in the cluster: cluster-scoped objects, and every namespace.
#   kubectl apply -f read-only-cluster.yaml
# It can read every Secret, because Helm keeps its releases in Secrets. See docs/pull-requests.md before you use it.
apiVersion: v1
kind: Namespace
metadata:
  name: kplan
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kplan-read
  namespace: kplan
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kplan-read
rules:
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kplan-read
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kplan-read
subjects:
  - kind: ServiceAccount
    name: kplan-read
    namespace: kplan
