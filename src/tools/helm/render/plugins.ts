// Whether a program of the user's takes part in a render. Helm tells it the context, so it may answer by cluster.
import { isOn, valueOf, valuesOf } from '../../../flags/flags.js';
import { once } from '../../../objects/grouping.js';
import { listAt, stringAt } from '../../../objects/json.js';
import { parseJson } from '../../../objects/json-text.js';
import type { Deploy } from '../command.js';
import { runOffline } from '../run.js';
import { localChart } from './crds-folder.js';
import type { RenderRequest } from './request.js';

/** A URL that Helm cannot fetch by itself. */
const FOR_A_DOWNLOADER = /(^|[=,{"])(?!https?:|oci:)[a-z][a-z\d+.-]*:\/\//i;

/** As far as the command line shows. */
export function namesPrograms({ args, chart }: Deploy): boolean {
  if (valueOf(args, 'post-renderer') !== undefined || isOn(args, 'dependency-update')) return true;
  return [chart, ...valuesOf(args, 'values', 'set-file', 'repo')].some((location) => FOR_A_DOWNLOADER.test(location));
}

/** A named repository may need one too. `repositories` keeps the answer for each, since that takes a run of helm. */
export async function involvesPrograms(
  request: RenderRequest,
  repositories: Map<string, Promise<boolean>>,
): Promise<boolean> {
  const { chart } = request.command;
  if (namesPrograms(request.command)) return true;
  const repository = /^([^/:]+)\//.exec(chart)?.[1];
  if (repository === undefined || localChart(request)) return false;
  return once(repositories, repository, () => needsDownloader(repository, request));
}

/** True also where Helm does not say. */
async function needsDownloader(repository: string, { command, session }: RenderRequest): Promise<boolean> {
  const flags = command.args.flags.filter(({ name }) => name === 'repository-config');
  try {
    const { stdout } = await runOffline({ form: 'repo-list', flags }, session.host);
    const listed = listAt(parseJson(stdout)).find((entry) => stringAt(entry, 'name') === repository);
    return FOR_A_DOWNLOADER.test(stringAt(listed, 'url') ?? '');
  } catch {
    return true;
  }
}
