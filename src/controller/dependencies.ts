import type { ManagementRead } from '../fleet/management.js';
import { once } from '../objects/grouping.js';
import { groupKindOf } from '../objects/object.js';
import { matchesSelector, parseSelector, type Selector } from '../objects/selector.js';
import type { Event } from './watch.js';

/** Which jobs read which objects, so that a change plans again only what it can alter. */
export class Dependencies {
  /** By "Kind.group namespace/name", in which an empty part stands for any. */
  private readonly readers = new Map<string, Map<string, Selector>>();
  private readonly addresses = new Map<string, Set<string>>();

  add(job: string, { type, namespace = '', name = '', labelSelector = '' }: ManagementRead): void {
    const address = `${groupKindOf(type)} ${namespace}/${name}`;
    once(this.readers, address, () => new Map()).set(job, parseSelector(labelSelector));
    once(this.addresses, job, () => new Set<string>()).add(address);
  }

  forget(job: string): void {
    for (const address of this.addresses.get(job) ?? []) {
      this.readers.get(address)?.delete(job);
      if (this.readers.get(address)?.size === 0) this.readers.delete(address);
    }
    this.addresses.delete(job);
  }

  affectedBy({ type, namespace = '', name, labels }: Event): Set<string> {
    const addresses = [`${namespace}/${name}`, `${namespace}/`, '/'].map((rest) => `${groupKindOf(type)} ${rest}`);
    const readers = addresses.flatMap((address) => [...(this.readers.get(address) ?? [])]);
    return new Set(readers.filter(([, selector]) => matchesSelector(selector, labels)).map(([job]) => job));
  }
}
