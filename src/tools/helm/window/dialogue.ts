// Answers one run of helm. A dry run asks, in this order: for the release's history; for the version and all groups,
// which are the chart's capabilities; for what the chart looks up; for all groups again, to map each rendered object's
// kind; and whether each of those objects has another owner.
import type { ObjectRead } from '../../../cluster/cluster.js';
import { NOT_FOUND, type Answer } from './answers.js';
import { groupsDocument, groupsFormatIn, kindsDocument } from './kinds.js';
import { forMapping, type Mapping } from './mapping.js';
import type { Readings } from './readings.js';
import type { Scene } from './scene.js';
import type { Answerer, Asker } from './server.js';

/**
 * Helm finds a resource's name for its ownership check among all groups, and for a `lookup` in the one group. Only the
 * first has this suffix. So the check, which kplan makes itself, passes at once, while `lookup` sees the true owner.
 */
const CHECKED = '.checked';

export interface DialogueSetting {
  readonly readings: Readings;
  /** The render cannot begin until this is there. */
  readonly scene: () => Promise<Scene>;
  /** The answer to a read of the release's history; undefined for any other read. */
  readonly history?: (read: ObjectRead) => Promise<Answer> | undefined;
  /** What is served once the render is over, and so cannot tell. By default, the same kinds as before. */
  readonly mapping?: () => Promise<Mapping>;
  /** Called once, when the templates and any post-renderer have run. */
  readonly onRendered?: () => void;
}

export interface Dialogue {
  readonly answer: Answerer;
  /** The objects that Helm has checked the owner of. */
  readonly ownersChecked: readonly ObjectRead[];
}

export function dialogue(setting: DialogueSetting): Dialogue {
  const { readings, scene, history, mapping = async () => ({}), onRendered } = setting;
  const rootsAsked = new Set<string>();
  const mappingAnswers = new Map<string, Answer>();
  const ownersChecked: ObjectRead[] = [];

  const groups = async (root: 'api' | 'apis', { agent, accept }: Asker): Promise<Answer> => {
    const format = groupsFormatIn(accept);
    if (!format) return readings.read({ about: 'groups', root });
    // A plugin may run kubectl.
    if (!/^helm/i.test(agent)) return groupsDocument((await scene()).versions, { root, format, suffix: '' });
    const request = { root, format, suffix: CHECKED };
    if (!rootsAsked.has(root)) {
      rootsAsked.add(root);
      return groupsDocument((await scene()).versions, request);
    }
    if (mappingAnswers.size === 0) onRendered?.();
    const answer =
      mappingAnswers.get(root) ?? groupsDocument(forMapping((await scene()).versions, await mapping()), request);
    mappingAnswers.set(root, answer);
    return answer;
  };

  const kinds = async (apiVersion: string): Promise<Answer> => {
    const version = (await scene()).versions.find((served) => served.apiVersion === apiVersion);
    if (!version) return NOT_FOUND;
    return version.types ? kindsDocument(apiVersion, version.types) : readings.read({ about: 'kinds', apiVersion });
  };

  const objects = async (read: ObjectRead): Promise<Answer> => {
    if (!read.resource.endsWith(CHECKED)) return history?.(read) ?? (await scene()).objects(read);
    ownersChecked.push({ ...read, resource: read.resource.slice(0, -CHECKED.length) });
    return NOT_FOUND;
  };

  return {
    ownersChecked,
    answer(question, asker) {
      switch (question.about) {
        case 'version':
          return readings.read(question);
        case 'groups':
          return groups(question.root, asker);
        case 'kinds':
          return kinds(question.apiVersion);
        case 'objects':
          return objects(question);
      }
    },
  };
}
