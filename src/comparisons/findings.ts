// What a comparison finds. Pure.
import type { ComparisonPart } from '../plan/join.js';
import type { Departure } from '../plan/types.js';

/** What the comparison of one object or release comes to. */
export interface Finding {
  readonly departure?: Departure;
  readonly uncheckedFields: number;
}

export const NOTHING_FOUND: ComparisonPart = { departures: [], objects: 0, uncheckedFields: 0, reservations: [] };
