// What an install sees to before its own objects: `crds/` and `--create-namespace`.
import type { Decision, Step } from '../../intent/step.js';
import type { KubeObject } from '../../objects/object.js';
import { baseStep, creation } from './decide.js';
import type { WriteMethod } from './method.js';
import type { ReleaseObject } from './observe.js';

/** A POST lets what exists be, though it must be allowed. A server-side apply changes it. */
export function setUpStep(
  item: ReleaseObject,
  setUp: NonNullable<Step['setUp']>,
  method: WriteMethod,
  replaces = false,
): Step {
  const force = setUp === 'definition' && method.forceConflicts;
  const overExisting = replaces ? 'replace' : 'none';
  const decideOver = (live: KubeObject | null): Decision =>
    live && !method.serverSide ? { write: { mechanism: overExisting } } : creation(method, force);
  return {
    ...baseStep(item, method),
    // With no record of these, `source` mode has nothing to compare an existing one with.
    previous: item.live && item.object,
    desired: item.object,
    submitted: item.object,
    ...decideOver(item.live),
    decideOver,
    alsoSends: item.live && !method.serverSide ? ['create'] : [],
    onFailure: 'stop',
    setUp,
  };
}
