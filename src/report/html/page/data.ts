import type { Action, Outcome } from '../../../plan/types.js';
import type { Row } from '../../rows/row.js';

/** What the script draws. All of its text is safe to show, and the script sets it as text only. */
export interface PageData {
  /** The odd ones first. A cluster's index is its column. */
  readonly clusters: readonly PageCluster[];
  readonly items: readonly PageItem[];
}

export interface PageCluster {
  readonly name: string;
  readonly state?: 'incomplete' | 'fails';
}

/** One section of the page. `shared` is a change that several objects have. */
export interface PageItem {
  /** For links. */
  readonly id: string;
  readonly role: 'release' | 'shared' | 'object';
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  /** The rarest first. */
  readonly variants: readonly PageVariant[];
}

interface PageLink {
  readonly id: string;
  readonly text: string;
}

/** What may differ between clusters in which an item changes alike, such as an address that stays. */
export interface Content {
  readonly remarks: readonly string[];
  readonly rows: readonly Row[];
}

/** One way in which an item changes. */
export interface Variant extends Content {
  readonly action: Action | 'drift';
  readonly outcome?: Outcome;
  readonly badges: readonly (readonly [tone: 'grave' | 'effect' | 'cause' | 'plain', text: string])[];
  /** Whether the headline counts it. */
  readonly isCounted?: boolean;
  /** Of little interest, and so closed at first. */
  readonly isRoutine?: boolean;
  /** The ids of the shared changes that it has too. */
  readonly shared?: readonly string[];
  /** For a shared change: the objects that have it. */
  readonly members?: readonly PageLink[];
}

/** A cluster's own content, as `count` rows from `start` that give way to others. */
export interface OwnContent extends Content {
  readonly start: number;
  readonly count: number;
}

export interface PageVariant extends Variant {
  readonly columns: readonly number[];
  /** The column whose content this is. */
  readonly sample: number;
  /** By column, where a cluster's content is not the sample's. */
  readonly own: Readonly<Record<number, OwnContent>>;
}

/** An item, with those of its variants that pass the search and the filters. */
export interface ShownItem {
  readonly item: PageItem;
  readonly variants: readonly PageVariant[];
}
