// Helm's dry run reads the release and checks each object in turn, which takes most of a plan's time, and which kplan
// does anyway. For a chart that surely reads nothing of the cluster, `helm template` gives the same objects.
import fs from 'node:fs';
import path from 'node:path';
import { isOn, type GivenFlag } from '../../../flags/flags.js';
import { withTempFolder, writePrivate } from '../../../host/temporary.js';
import { isEmpty, type Json } from '../../../objects/json.js';
import { stringifyJson } from '../../../objects/json-text.js';
import { LIMITS } from '../../../objects/limits.js';
import { decodeText } from '../../../objects/text.js';
import { parseYaml } from '../../../objects/yaml-read.js';
import { CONNECTION_FLAGS, UPGRADE_ONLY, VALUE_FLAGS } from '../flags.js';
import { recordFrom, type ReleaseRecord } from '../record.js';
import { sizeProblems } from '../record-size.js';
import { runInSession } from '../run.js';
import { dryRun, mergedValues, type DryRun, type RenderRequest } from './render.js';
import { isSelfContained } from './template-text.js';

/** With any other flag, the two ways to render might differ, or differ in what they refuse. */
const HARMLESS = new Set([
  ...Object.keys({ ...CONNECTION_FLAGS, ...VALUE_FLAGS }),
  ...`install reset-values history-max cleanup-on-fail atomic rollback-on-failure wait wait-for-jobs timeout description
    create-namespace skip-crds take-ownership force force-replace force-conflicts dry-run output debug`.split(/\s+/),
]);

export type QuickRender = (baseline: ReleaseRecord | undefined, includeCrds: boolean) => Promise<DryRun | undefined>;

/** Undefined unless the chart and the flags allow it. What it gives starts helm at once when called. */
export function quickRender(request: RenderRequest): Promise<QuickRender> | undefined {
  const { command, flags, session, version } = request;
  const isPlain = command.release !== undefined && flags.every(({ name }) => HARMLESS.has(name));
  const chart = isPlain ? selfContainedChart(path.resolve(session.host.cwd, command.chart)) : undefined;
  if (!chart) return undefined;
  version().catch(() => {});
  return Promise.all([session.cluster.version(), mergedValues(flags, session)]).then(
    ([kubeVersion, given]) =>
      (baseline, includeCrds) =>
        withTempFolder(session.host, async (folder) => {
          // Whether flags that come to nothing count as new values is for Helm to say.
          if (isEmpty(given) && flags.some(({ name }) => Object.hasOwn(VALUE_FLAGS, name))) return dryRun(request);
          const inherited = isEmpty(given) && !isOn(command.args, 'reset-values') ? baseline?.values : undefined;
          const own: GivenFlag[] = [
            {
              name: 'values',
              value: writePrivate(path.join(folder, 'inherited.json'), stringifyJson(inherited ?? {})),
            },
            { name: 'kube-version', value: kubeVersion },
            { name: 'is-upgrade', value: String(baseline !== undefined) },
            { name: 'include-crds', value: String(includeCrds) },
          ];
          const passed = flags.filter(({ name }) => !Object.hasOwn(UPGRADE_ONLY, name));
          const { status, stdout } = await runInSession(
            { form: 'template', flags: [...own, ...passed], positionals: command.args.positionals },
            session,
          );
          // The dry run's error is the one that the user would get. And `template` trims what a `|+` scalar keeps.
          if (status !== 0 || /[|>]\d?\+\n/.test(stdout)) return dryRun(request);
          const { major } = await version();
          const stored = {
            name: command.release,
            version: 1,
            chart,
            config: inherited ?? given,
            manifest: stdout,
          };
          // This counts files that .helmignore leaves out, so only Helm can say that a record is too large.
          const sizes = sizeProblems(stringifyJson(stored)).then(async (found) =>
            found.length === 0 ? found : ((await dryRun(request))?.sizeProblems ?? found),
          );
          sizes.catch(() => {});
          return { record: recordFrom(stored, command.chart), major, sizeProblems: sizes, template: stdout };
        }),
  );
}

/** The chart in this folder, if none of its templates can see the cluster. */
function selfContainedChart(root: string): Json | undefined {
  const files = new Map<string, Buffer>();
  let room = LIMITS.fileBytes;
  const add = (name: string): boolean => {
    const stats = fs.statSync(path.join(root, name));
    if (stats.isDirectory()) {
      // Templates first, since they are what usually rules a chart out.
      const entries = fs
        .readdirSync(path.join(root, name))
        .sort((a, b) => Number(b === 'templates') - Number(a === 'templates'));
      return entries.every((entry) => entry !== '.git' && add(path.posix.join(name, entry)));
    }
    if (!stats.isFile() || name.endsWith('.tgz') || (room -= stats.size) < 0) return false;
    const content = fs.readFileSync(path.join(root, name));
    files.set(name, content);
    return !/(^|\/)templates\//.test(name) || !content.includes('{{') || isSelfContained(content.toString());
  };
  try {
    return fs.existsSync(path.join(root, 'Chart.yaml')) && add('') ? chartOf(files) : undefined;
  } catch {
    // Helm will say what is wrong with it, if anything is.
    return undefined;
  }
}

/** The chart as a release record holds it. */
function chartOf(files: ReadonlyMap<string, Buffer>): Json {
  const parsed = (name: string): Json => parseYaml(decodeText(files.get(name) ?? new Uint8Array()), name);
  const own = [...files]
    .filter(([name]) => !name.startsWith('charts/'))
    .map(([name, content]) => ({ name, data: content.toString('base64') }));
  const isTemplate = ({ name }: { name: string }): boolean => name.startsWith('templates/');
  return {
    metadata: parsed('Chart.yaml'),
    values: parsed('values.yaml'),
    templates: own.filter(isTemplate),
    files: own.filter((file) => !isTemplate(file)),
  };
}
