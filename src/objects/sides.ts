import type { KubeObject } from './object.js';

/** One object as it is and as it will be. A side is null where there is no object. */
export interface Sides {
  readonly before: KubeObject | null;
  readonly after: KubeObject | null;
}

export type Side = keyof Sides;
