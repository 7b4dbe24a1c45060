import { describe, expect, test } from 'vitest';
import { buildFiles } from '../../../src/sources/kustomize-archive.js';
import { testHost } from '../../support/host.js';
import { configMap } from '../../support/objects.js';
import { toolchain } from '../../support/programs.js';
import { isKubernetesBefore, OLD_KUBERNETES } from '../../support/versions.js';

const host = testHost({ env: { PATH: toolchain().paths[4] } });

describe('a kustomization', () => {
  const build = (kustomization, components) => {
    const files = {
      'app/kustomization.yaml': JSON.stringify(kustomization),
      'shared/a.txt': 'A',
      'extra/kustomization.yaml': JSON.stringify({
        apiVersion: 'kustomize.config.k8s.io/v1alpha1',
        kind: 'Component',
        namePrefix: 'x-',
      }),
    };
    return buildFiles(
      {
        files: new Map(Object.entries(files).map(([name, text]) => [name, Buffer.from(text)])),
        folder: 'app',
        components,
        source: 's',
      },
      host,
    );
  };

  test('may use any file of its archive, and components', async ({ skip }) => {
    // The kustomize of an older kubectl applies a component before the generators.
    skip(isKubernetesBefore(31), OLD_KUBERNETES);
    const generator = {
      name: 'c',
      files: ['../shared/a.txt', 'b=../shared/a.txt'],
      literals: ['c=../shared/a.txt'],
      options: { disableNameSuffixHash: true },
    };
    const [{ object }] = await build({ configMapGenerator: [generator] }, ['../extra']);
    expect(object).toEqual(configMap('x-c', { 'a.txt': 'A', b: 'A', c: '../shared/a.txt' }));
  });

  test.each([
    { resources: ['../..'] },
    { Resources: ['/absent'] },
    { resources: ['file:///absent'] },
    { secretGenerator: [{ name: 's', envs: ['../../absent'] }] },
  ])('%j may not leave it', async (kustomization) => {
    await expect(build(kustomization)).rejects.toThrow('leads out of the source');
  });
});
