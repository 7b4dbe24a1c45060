import type { KappConfig } from '../config.js';
import { dotted } from '../field-path.js';
import { allOf, everything, ofKind, unlessAnnotated } from '../matchers.js';
import { DEFAULT_CHANGE_GROUPS, DEFAULT_CHANGE_RULES } from './change-rules.js';
import { CRON_JOB, SERVICE, WORKLOAD } from './kinds.js';
import { DEFAULT_REBASE_RULES, DEPLOYMENT_REVISION } from './rebase-rules.js';
import { DEFAULT_TEMPLATE_RULES } from './template-rules.js';

const LABELLED_WITHIN = unlessAnnotated('disable-default-ownership-label-rules');
const SCOPED = unlessAnnotated('disable-label-scoping', 'disable-default-label-scoping-rules');

/** What kapp 0.60 does before any Config of the user's. */
export const DEFAULT_CONFIG: KappConfig = {
  rebaseRules: DEFAULT_REBASE_RULES,
  ownershipLabelRules: [
    { matches: everything, path: dotted('metadata.labels') },
    { matches: allOf(WORKLOAD, LABELLED_WITHIN), path: dotted('spec.template.metadata.labels') },
    { matches: allOf(CRON_JOB, LABELLED_WITHIN), path: dotted('spec.jobTemplate.spec.template.metadata.labels') },
    {
      matches: allOf(ofKind('apps/v1', 'StatefulSet'), LABELLED_WITHIN),
      path: dotted('spec.volumeClaimTemplates.*.metadata.labels'),
    },
  ],
  labelScopingRules: [
    { matches: allOf(SERVICE, SCOPED), path: dotted('spec.selector'), isDefault: true },
    { matches: allOf(WORKLOAD, SCOPED), path: dotted('spec.selector.matchLabels'), isDefault: true },
  ],
  additionalLabels: {},
  templateRules: DEFAULT_TEMPLATE_RULES,
  excludedFromHistory: [DEPLOYMENT_REVISION],
  excluded: [['status']],
  // kplan masks Secrets for every tool.
  maskRules: [],
  changeGroups: DEFAULT_CHANGE_GROUPS,
  changeRules: DEFAULT_CHANGE_RULES,
};
