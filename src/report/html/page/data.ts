import type { Action } from '../../../plan/types.js';
import type { Row } from '../../rows/row.js';

/** What the script draws. All of its text is safe to show, and the script sets it as text only. */
export interface PageData {
  /** The odd ones first. */
  readonly clusters: readonly PageCluster[];
  readonly objects: readonly PageObject[];
}

export interface PageCluster {
  readonly name: string;
  readonly state?: 'incomplete' | 'fails';
}

export interface PageObject {
  /** For links. */
  readonly id: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  /** The rarest first. */
  readonly variants: readonly PageVariant[];
}

/** One way in which an object changes. */
export interface Variant {
  readonly action: Action | 'drift';
  readonly badges: readonly (readonly [tone: 'grave' | 'effect' | 'cause' | 'plain', text: string])[];
  readonly remarks: readonly string[];
  readonly rows: readonly Row[];
  /** Of little interest, and so closed at first. */
  readonly routine?: boolean;
}

export interface PageVariant extends Variant {
  /** Indexes into the page's clusters. */
  readonly clusters: readonly number[];
}

/** An object, with those of its variants that pass the search and the filters. */
export interface ShownVariants {
  readonly object: PageObject;
  readonly variants: readonly PageVariant[];
}
