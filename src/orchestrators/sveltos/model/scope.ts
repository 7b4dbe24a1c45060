import type { Management } from '../../../fleet/management.js';
import type { Host } from '../../../host/host.js';
import type { Session } from '../../../intent/tool.js';
import type { KubeObject } from '../../../objects/object.js';
import type { Prediction } from '../../../predict/prediction.js';
import type { SecretLedger } from '../../../secrets/ledger.js';
import type { Downloads } from '../../../sources/download-cache.js';
import type { Render } from '../../../sources/go-template/batch.js';
import type { Claims } from './conflicts.js';
import type { Profile } from './profile.js';
import type { Roster } from './roster.js';
import type { ClusterSummary } from './summaries.js';

/** All that is needed to work out what one profile holds for one cluster, short of reading that cluster. */
export interface ProfileScope {
  readonly profile: Profile;
  /** The SveltosCluster, or Cluster API's Cluster. */
  readonly cluster: KubeObject;
  readonly management: Management;
  readonly render: Render;
  readonly downloads: Downloads;
  readonly secrets: SecretLedger;
  /** A Profile may read nothing outside its namespace, even where Sveltos would. */
  readonly keepsTenantsApart: boolean;
  readonly host: Host;
}

/** A scope with the profile's `templateResourceRefs` read. */
export interface TemplateScope extends ProfileScope {
  /** Renders one of the profile's templates. `source` names it in errors. */
  readonly instantiate: (text: string, source: string) => Promise<string>;
}

/** A profile, and how it stands to one cluster. */
export interface Assignment {
  readonly profile: Profile;
  /** The profile as the management cluster holds it, where a file stands in for it. */
  readonly replaces?: Profile;
  /** It is in a file, and not in the management cluster. */
  readonly isNew?: true;
  /** It was in the files at their base revision, and is no more. */
  readonly isDeleted?: true;
  /** It is planned only for what it adds, which another profile needs. */
  readonly isUnshown?: true;
  /** The cluster matched, and matches no more. */
  readonly withdrawn: boolean;
}

export type DeploymentType = 'Remote' | 'Local';

/** A cluster that a profile writes to: the managed one, or for `Local` references the management cluster. */
export interface Destination {
  readonly deploymentType: DeploymentType;
  readonly session: Session;
  readonly claims: Claims;
  /** Sveltos's record of this profile on the managed cluster, if it has one. */
  readonly summary: ClusterSummary | undefined;
  /** Its records of every profile there. */
  readonly summaries: readonly ClusterSummary[];
  readonly roster: Roster;
  /** What the profile's prerequisites will have applied. The session's reads show it. */
  readonly past: readonly Prediction[];
  /** The prerequisites that are neither deployed nor part of `past`, by their labels. */
  readonly awaited: readonly string[];
}
