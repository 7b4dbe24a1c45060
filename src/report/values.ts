import { holdsMask } from '../plan/placeholders.js';
import type { Plan } from '../plan/types.js';
import { exactYaml } from './exact-yaml.js';
import { joinLines, noticeLines } from './notices.js';
import { visible } from './visible.js';

/** Each release's final values as a YAML document. Narrowed to one release, the output is a file for `helm -f`. */
export function renderValues(plan: Plan): string {
  const documents = plan.targets.flatMap(({ cluster, profile, releases }) =>
    releases.flatMap(({ name, namespace, action, before, after }) => {
      const state = after ?? (action === 'none' ? before : null);
      if (!state) return [];
      const heading = [
        profile && `Profile: ${profile}`,
        cluster && `Cluster: ${cluster}`,
        `Release: ${namespace}/${name}`,
        `Chart: ${state.chart} ${state.version}`,
      ];
      const values = exactYaml(state.values);
      const warning = holdsMask(values) ? ['# Secrets are masked; --show-secrets gives usable values.'] : [];
      return ['---', `# ${visible(heading.filter(Boolean).join(' '))}`, ...warning, values];
    }),
  );
  return joinLines([...documents, ...noticeLines(plan)]);
}
