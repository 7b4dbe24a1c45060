// Helm releases, and their hooks.
import { differences } from '../../objects/differences.js';
import { groupBy } from '../../objects/grouping.js';
import { keyOf } from '../../objects/object.js';
import { formatPath } from '../../objects/path.js';
import { counted } from '../../objects/text.js';
import { hookChanges, releaseChanges } from '../../plan/summary.js';
import type { Release } from '../../plan/types.js';
import { phrase, plainText, quote, someQuoted, type Phrase } from '../phrase.js';
import { wherePhrase } from '../where.js';
import { chartText } from '../wording.js';
import { countedObjects, type Entry, type Scope } from './entries.js';

const ACTION_WORDS: Readonly<Partial<Record<Release['action'], string>>> = {
  install: 'installs ',
  uninstall: 'uninstalls ',
  rollback: 'rolls back, ',
  conflict: 'belongs to another profile, ',
};

function releasePhrase(release: Release): Phrase {
  const { namespace, name, action, before, after } = release;
  const edits = before && after && action !== 'conflict' ? differences(before.values, after.values) : [];
  const keys = edits.map(({ path }) => formatPath(path.slice(0, 1)));
  const values = keys.length > 0 ? phrase`, with other values for ${someQuoted(keys, 3)}` : [];
  return phrase`${quote(`${namespace}/${name}`)}: ${ACTION_WORDS[action] ?? ''}${quote(chartText(release))}${values}`;
}

export function releaseEntries({ targets: all, reach }: Scope): Entry[] {
  const releases = all.flatMap((target) =>
    target.releases
      .filter((release) => releaseChanges(release) || release.action === 'conflict')
      .map((release) => ({ text: releasePhrase(release), target })),
  );
  return groupBy(releases, ({ text }) => plainText(text)).map((same) => {
    const targets = same.map(({ target }) => target);
    return { phrase: phrase`${same[0].text}${wherePhrase(targets, reach)}`, objects: [], targets };
  });
}

/** One entry for all the hooks that will run. */
export function hookEntries({ targets: all, reach }: Scope): Entry[] {
  const targets = all.filter(({ hooks }) => hooks.length > 0);
  const hooks = targets.flatMap((target) => target.hooks);
  if (hooks.length === 0) return [];
  const events = hooks.map(({ event }) => event);
  const changed = new Set(hooks.filter(hookChanges).map(keyOf)).size;
  const news = changed > 0 ? `; ${changed} new or changed` : '';
  const text = phrase`${countedObjects(hooks)}, at ${someQuoted(events, 3)}${news}${wherePhrase(targets, reach)}`;
  return [{ phrase: text, objects: hooks, targets }];
}

/** One entry for the commands that ran, and one for those that will. */
export function commandHookEntries({ targets }: Scope): Entry[] {
  const hooks = targets.flatMap(({ commandHooks = [] }) => commandHooks);
  return groupBy(hooks, ({ ran }) => ran).map((alike) => {
    const when = alike[0].ran ? 'ran for this plan' : 'will run in the deploy';
    const events = someQuoted(
      alike.map(({ event }) => event),
      3,
    );
    return {
      phrase: phrase`${counted(alike.length, 'command')} of helmfile ${when}, at ${events}`,
      objects: [],
      targets,
    };
  });
}
