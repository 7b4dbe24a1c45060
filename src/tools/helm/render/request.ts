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
  /** Hears of each large definition that the render will probably give, well before it ends and aborts `signal`. */
  readonly onLikelyDefinition?: (definition: Manifest, signal: AbortSignal) => void;
}
