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
export function breachesOfFlags(input: readonly KubeObject[], { options, app, namespace }: KappRun): Problem[] {
  const { allowed, appLabels } = options;
  const implied = [namespace, options.intoNamespace, ...options.namespaceMap.values()];
  const isAllowed = ({ metadata: { namespace: its } }: KubeObject): boolean =>
    !allowed ||
    (its ? allowed.namespaces === 'all' || [...allowed.namespaces, ...implied].includes(its) : allowed.cluster);
  const isRelabelled = (key: string): boolean =>
    (own(app.record?.metadata.labels, key) ?? appLabels[key]) !== appLabels[key];
  const isEmpty = input.length === 0 && !options.patch && !options.allowEmpty;
  return [
    ...input
      .filter((object) => !isAllowed(object))
      .map((object) =>
        problemOf('kapp-refuses', '--allow-check rules it out', {
          object: refOf(object),
          hint: 'Add --allow-ns or --allow-cluster.',
        }),
      ),
    ...Object.keys(appLabels)
      .filter(isRelabelled)
      .map((key) =>
        problemOf('kapp-refuses', `the app's label ${key} cannot change`, { hint: 'Give --labels its present value.' }),
      ),
    ...(isEmpty
      ? [
          problemOf('kapp-refuses', 'there is nothing to deploy', {
            hint: 'To delete all, add --dangerous-allow-empty-list-of-resources.',
          }),
        ]
      : []),
  ];
}
