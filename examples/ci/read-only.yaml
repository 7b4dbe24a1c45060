# An account that can plan the deploys of one namespace. For more than that, see read-only-cluster.yaml.
#   kubectl apply --namespace shop -f read-only.yaml
# It can read the namespace's Secrets, because Helm keeps its releases there.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kplan
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kplan-read
rules:
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kplan-read
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kplan-read
subjects:
  - kind: ServiceAccount
    name: kplan
