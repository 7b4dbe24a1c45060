// The kinds that kapp's built-in rules name, at the versions that Kubernetes still serves.
import { anyOf, ofKind } from '../matchers.js';

export const WORKLOAD = anyOf(
  ofKind('apps/v1', 'Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet'),
  ofKind('batch/v1', 'Job'),
);
export const CRON_JOB = ofKind('batch/v1', 'CronJob');
export const POD = ofKind('v1', 'Pod');
export const SERVICE = ofKind('v1', 'Service');
export const NAMESPACE = ofKind('v1', 'Namespace');
export const SERVICE_ACCOUNT = ofKind('v1', 'ServiceAccount');
export const DEFINITION = ofKind('apiextensions.k8s.io/v1', 'CustomResourceDefinition');
export const CARVEL_APP = ofKind('kappctrl.k14s.io/v1alpha1', 'App');
export const PACKAGE_INSTALL = ofKind('packaging.carvel.dev/v1alpha1', 'PackageInstall');
export const PACKAGE_REPOSITORY = ofKind('packaging.carvel.dev/v1alpha1', 'PackageRepository');
