image:
  # No image is published. Build one from the Dockerfile, push it, and name it here.
  repository: localhost/kplan
  # The chart's appVersion by default.
  tag: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# A Deployment and a Lease for each key. A shard takes the clusters whose sharding.projectsveltos.io/key annotation is
# its key; the empty key takes those with none.
shards: ['']
# For each shard. One leads, and the others stand by.
replicas: 2

# server, three-way, full or source.
mode: server
# Whether reports say what will stop working.
forecast: true
# How often everything is planned again, to find drift.
resync: 5m
# For all of one cluster's profiles.
timeout: 2m
# Clusters planned at once. Each may run a helm, so raise the memory limit with it.
concurrency: 8
leaseDuration: 15s

rbac:
  # Let the built-in view, edit and admin roles read PlanReports.
  aggregateToView: true
  # For other kinds that templates read (templateResourceRefs, .InfrastructureProvider): get, list and watch.
  # Also for what `deploymentType: Local` references write: get and list, which give a three-way estimate.
  extraRules: []

resources:
  requests: { cpu: 100m, memory: 256Mi }
  limits: { memory: 2Gi }
# For charts and archives while they are being planned. Nothing there outlives a plan.
scratchSize: 2Gi

# For HTTPS_PROXY and the like.
env: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
