apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: planreports.kplan.dev
spec:
  group: kplan.dev
  scope: Namespaced
  names: { kind: PlanReport, listKind: PlanReportList, plural: planreports, singular: planreport }
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: { status: {} }
      additionalPrinterColumns:
        - { name: Cluster, type: string, jsonPath: .spec.cluster.name }
        - { name: Profile, type: string, jsonPath: .spec.profile.name }
        - { name: Result, type: string, jsonPath: .status.result }
        - { name: Create, type: integer, jsonPath: .status.counts.create }
        - { name: Update, type: integer, jsonPath: .status.counts.update }
        - { name: Delete, type: integer, jsonPath: .status.counts.delete }
        - { name: Replace, type: integer, jsonPath: .status.counts.replace, priority: 1 }
        - { name: Drifted, type: integer, jsonPath: .status.counts.drifted, priority: 1 }
        - { name: Errors, type: integer, jsonPath: .status.counts.errors, priority: 1 }
        - { name: Generation, type: integer, jsonPath: .status.profileGeneration, priority: 1 }
        - { name: Planned, type: date, jsonPath: .status.plannedAt }
      schema:
        openAPIV3Schema:
          description: What one Sveltos profile would do to one cluster. `kplan show dryrun` prints it.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [profile, cluster]
              properties:
                profile:
                  type: object
                  required: [kind, name]
                  properties:
                    kind: { type: string, enum: [ClusterProfile, Profile] }
                    name: { type: string }
                cluster:
                  description: A SveltosCluster or a Cluster API Cluster, in the report's namespace.
                  type: object
                  required: [kind, name]
                  properties:
                    kind: { type: string }
                    name: { type: string }
            status:
              type: object
              properties:
                formatVersion: { type: integer }
                result: { type: string, enum: [NoChanges, Changes, WouldFail, Incomplete] }
                plannedAt: { type: string, format: date-time }
                staleAfter:
                  description: By then a running controller will have planned again.
                  type: string
                  format: date-time
                profileUid: { type: string }
                profileGeneration: { type: integer, format: int64 }
                counts:
                  description: Objects by action; and releases that change, drifted objects, errors and warnings.
                  type: object
                  properties:
                    create: { type: integer }
                    update: { type: integer }
                    replace: { type: integer }
                    delete: { type: integer }
                    orphan: { type: integer }
                    unchanged: { type: integer }
                    releases: { type: integer }
                    drifted: { type: integer }
                    errors: { type: integer }
                    warnings: { type: integer }
                conditions:
                  description: Complete, HasChanges and WouldFail.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: { type: string }
                      status: { type: string, enum: ['True', 'False', Unknown] }
                      reason: { type: string }
                      message: { type: string }
                      lastTransitionTime: { type: string, format: date-time }
                inputs:
                  description: The ConfigMaps and Secrets that the profile read.
                  type: array
                  items:
                    type: object
                    required: [kind, namespace, name]
                    properties:
                      kind: { type: string }
                      namespace: { type: string }
                      name: { type: string }
                      resourceVersion: { type: string }
                bodies:
                  description: One masked plan for each chart, and one for the other objects.
                  type: array
                  items:
                    type: object
                    required: [name, kind, parts]
                    properties:
                      name: { type: string }
                      kind: { type: string, enum: [ConfigMap, Secret] }
                      parts:
                        description: Objects in the report's namespace. Their `part` keys, joined, are gzipped JSON.
                        type: array
                        items:
                          type: object
                          required: [name, digest]
                          properties:
                            name: { type: string }
                            digest: { type: string }
