// The grounds on which kapp refuses a whole deploy, before it writes to any object.
import { own } from '../../objects/json.js';
import { refOf, type KubeObject } from '../../objects/object.js';
import { problemOf } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import { IS_APP_LABEL, type App } from './app.js';
import type { KappRun } from './prepare.js';

/** The value of the app label on an object of another app. */
export function otherOwnerOf({ metadata }: KubeObject, { label }: App): string | undefined {
  const value = own(metadata.labels, label.key);
  return typeof value === 'string' && value !== label.value ? value : undefined;
}

export function ownedByAnother(object: KubeObject, app: App, names: ReadonlyMap<string | undefined, string>): Problem {
  const value = otherOwnerOf(object, app);
  const owner = names.has(value) ? `the kapp app ${names.get(value)}` : `another app (${app.label.key}=${value})`;
  const hint = 'Remove it from that app, or take it with --dangerous-override-ownership-of-existing-resources.';
  return problemOf('ownership', `it belongs to ${owner}`, { object: refOf(object), hint });
}

export function recordsAmong(existing: readonly KubeObject[]): Problem[] {
  return existing
    .filter(({ metadata }) => own(metadata.labels, IS_APP_LABEL) !== undefined)
    .map((object) =>
      problemOf('kapp-refuses', 'it is the record of a kapp app', {
        object: refOf(object),
        hint: 'Rename the ConfigMap or the app.',
      }),
    );
}

/** What the flags rule out. */
export function breachesOfFlags(input: readonly KubeObject[], run: KappRun): Problem[] {
  return [...notAllowed(input, run), ...relabellings(run), ...emptyInput(input, run)];
}

function notAllowed(input: readonly KubeObject[], { options, namespace }: KappRun): Problem[] {
  const { allowed } = options;
  if (!allowed) return [];
  const implied = [namespace, options.intoNamespace, ...options.namespaceMap.values()];
  const isAllowed = ({ metadata }: KubeObject): boolean => {
    if (!metadata.namespace) return allowed.cluster;
    return allowed.namespaces === 'all' || [...allowed.namespaces, ...implied].includes(metadata.namespace);
  };
  const hint = 'Add --allow-ns or --allow-cluster.';
  return input
    .filter((object) => !isAllowed(object))
    .map((object) => problemOf('kapp-refuses', '--allow-check rules it out', { object: refOf(object), hint }));
}

function relabellings({ options, app }: KappRun): Problem[] {
  const hint = 'Give --labels its present value.';
  return Object.entries(options.appLabels).flatMap(([key, value]) => {
    const present = own(app.record?.metadata.labels, key) ?? value;
    return present === value ? [] : [problemOf('kapp-refuses', `the app's label ${key} cannot change`, { hint })];
  });
}

function emptyInput(input: readonly KubeObject[], { options }: KappRun): Problem[] {
  if (input.length > 0 || options.patch || options.allowEmpty) return [];
  const hint = 'To delete all, add --dangerous-allow-empty-list-of-resources.';
  return [problemOf('kapp-refuses', 'there is nothing to deploy', { hint })];
}
