apiVersion: v2
name: kplan
description: Keeps a full preview of each Sveltos profile in DryRun mode, as PlanReports in the management cluster
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.29.0-0'
