// When in a sync an object has its turn, by its annotations and by Helm's. Pure.
import type { KubeObject } from '../../../objects/object.js';
import { PREFIX, wordsIn } from '../model/kinds.js';

const HOOK = `${PREFIX}hook`;
const HELM_HOOK = 'helm.sh/hook';
const PHASES = ['PreSync', 'Sync', 'PostSync', 'SyncFail', 'PreDelete', 'PostDelete', 'Skip'];

const OF_HELM: ReadonlyMap<string, string> = new Map([
  ['pre-install', 'PreSync'],
  ['pre-upgrade', 'PreSync'],
  ['post-install', 'PostSync'],
  ['post-upgrade', 'PostSync'],
  ['pre-delete', 'PreDelete'],
  ['post-delete', 'PostDelete'],
  ['before-hook-creation', 'BeforeHookCreation'],
  ['hook-succeeded', 'HookSucceeded'],
  ['hook-failed', 'HookFailed'],
]);

function fromHelm(object: KubeObject, annotation: string): string[] {
  return wordsIn(object, annotation).flatMap((word) => OF_HELM.get(word) ?? []);
}

export function isSkipped(object: KubeObject): boolean {
  return phasesOf(object).join() === 'Skip';
}

export function isHook(object: KubeObject): boolean {
  const { annotations = {} } = object.metadata;
  return HOOK in annotations || (HELM_HOOK in annotations && annotations[HELM_HOOK] !== 'crd-install');
}

/** Those of a hook. Helm's test and rollback hooks have none. */
export function phasesOf(hook: KubeObject): string[] {
  const own = wordsIn(hook, HOOK).filter((word) => PHASES.includes(word));
  return [...new Set(own.length > 0 ? own : fromHelm(hook, HELM_HOOK))];
}

export function waveOf(object: KubeObject): number {
  const given = [`${PREFIX}sync-wave`, `${HELM_HOOK}-weight`].flatMap((annotation) => wordsIn(object, annotation));
  return Number(given.find((text) => /^[-+]?\d+$/.test(text)) ?? 0);
}

export function deletePoliciesOf(hook: KubeObject): string[] {
  const given = [...wordsIn(hook, `${HOOK}-delete-policy`), ...fromHelm(hook, `${HELM_HOOK}-delete-policy`)];
  return given.length > 0 ? [...new Set(given)] : ['BeforeHookCreation'];
}
