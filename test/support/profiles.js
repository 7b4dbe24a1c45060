// Sveltos's profiles, as kplan reads them.
import { readProfile } from '../../src/orchestrators/sveltos/model/profile.js';

export const CHART = {
  repositoryURL: 'oci://charts.example',
  chartName: 'app',
  chartVersion: '1.0.0',
  releaseName: 'app',
  releaseNamespace: 'apps',
};

export const profileOf = (spec) =>
  readProfile(
    { apiVersion: 'config.projectsveltos.io/v1beta1', kind: 'ClusterProfile', metadata: { name: 'p' }, spec },
    'p.yaml',
  );

export const refs = (...names) => names.map((name) => ({ kind: 'ConfigMap', name }));
