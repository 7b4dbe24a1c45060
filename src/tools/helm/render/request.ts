import type { Session } from '../../../intent/tool.js';
import type { Manifest } from '../../../objects/manifests.js';
import type { Deploy } from '../command.js';
import type { History } from '../history.js';
import type { Embedding } from '../method.js';
import type { ReleaseRecord } from '../record.js';
import type { ReleaseReader } from '../release-reader.js';

/** The release as it is. */
export interface StoredRelease {
  readonly reader: ReleaseReader;
  readonly history: History;
  /** The revision that an upgrade starts from. Without one, this is an install. */
  readonly baseline: ReleaseRecord | undefined;
}

export interface RenderRequest {
  readonly command: Deploy;
  readonly session: Session;
  readonly embedding: Embedding | undefined;
  /** Helm starts while this is still being read. */
  readonly stored: Promise<StoredRelease>;
  /** Dry-runs a definition that the plan will probably hold. Resolves once that has ended, however it ends. */
  readonly giveHeadStart?: (definition: Manifest) => Promise<void>;
}
