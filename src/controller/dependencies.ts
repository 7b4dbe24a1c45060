import type { ManagementRead } from '../fleet/management.js';
import { groupKindOf } from '../objects/object.js';
import { matchesSelector, parseSelector, type Selector } from '../objects/selector.js';
import type { Event } from './watch.js';

/** Which jobs read which objects, so that a change plans again only what it can alter. */
export class Dependencies {
  /** By "Kind.group namespace/name", in which an empty part stands for any. */
  private readonly readers = new Map<string, Map<string, Selector>>();
  private readonly places = new Map<string, Set<string>>();

  add(job: string, { type, namespace = '', name = '', labelSelector = '' }: ManagementRead): void {
    const place = `${groupKindOf(type)} ${namespace}/${name}`;
    this.readers.set(place, (this.readers.get(place) ?? new Map()).set(job, parseSelector(labelSelector)));
    this.places.set(job, (this.places.get(job) ?? new Set<string>()).add(place));
  }

  forget(job: string): void {
    for (const place of this.places.get(job) ?? []) {
      this.readers.get(place)?.delete(job);
      if (this.readers.get(place)?.size === 0) this.readers.delete(place);
    }
    this.places.delete(job);
  }

  affectedBy({ type, namespace = '', name, labels }: Event): Set<string> {
    const places = [`${namespace}/${name}`, `${namespace}/`, '/'].map((rest) => `${groupKindOf(type)} ${rest}`);
    const readers = places.flatMap((place) => [...(this.readers.get(place) ?? [])]);
    return new Set(readers.filter(([, selector]) => matchesSelector(selector, labels)).map(([job]) => job));
  }
}
