// Gets from helm the record that the user's command would store.
import path from 'node:path';
import { isOn, switchedOn, type GivenFlag } from '../../../flags/flags.js';
import type { Finished } from '../../../host/programs.js';
import { withTempFolder, writePrivate } from '../../../host/temporary.js';
import type { Session } from '../../../intent/tool.js';
import { overlay } from '../../../merge/merge-patch.js';
import { isEmpty, objectAt, stringAt } from '../../../objects/json.js';
import { parseJson, stringifyJson } from '../../../objects/json-text.js';
import { fromBase64 } from '../../../objects/text.js';
import { parseYaml } from '../../../objects/yaml-read.js';
import type { Problem } from '../../../plan/types.js';
import type { Deploy } from '../command.js';
import { UPGRADE_ONLY, VALUE_FLAGS } from '../flags.js';
import { parseRecord, recordFrom, type ReleaseRecord } from '../record.js';
import { sizeProblems } from '../record-size.js';
import { runInSession, runOffline, type HelmVersion } from '../run.js';

export interface RenderRequest {
  readonly command: Deploy;
  readonly flags: readonly GivenFlag[];
  readonly session: Session;
  /** Starts helm, once, so it is asked only where a dry run does not tell. */
  readonly version: () => Promise<HelmVersion>;
}

/** Helm would not render. Its text is not yet fit to show. */
export class HelmFailure extends Error {}

function succeeded({ status, stdout, stderr }: Finished): string {
  if (status !== 0) {
    throw new HelmFailure(stderr.trim() || `helm ended with ${status === null ? 'a signal' : `status ${status}`}`);
  }
  return stdout;
}

/** What `template` or `show` printed, after the lines of an OCI pull. */
export function templateOutput(finished: Finished): string {
  return succeeded(finished).replace(/^((Pulled|Digest): .*\n)+/, '');
}

/** The dry run's JSON. Newer versions print the lines of an OCI pull ahead of it. */
function jsonIn(stdout: string): string {
  return stdout.slice(Math.max(0, stdout.search(/^\{/m)));
}

/** Refusals that are about the cluster or the release, not the chart. kplan finds each of them itself, and goes on. */
const NOT_ABOUT_THE_CHART =
  /no matches for kind|resource mapping not found|cannot be imported into the current release|another operation \(|has no deployed releases|removed kubernetes api|could not get information about the resource/;

export interface DryRun {
  readonly record: ReleaseRecord;
  readonly major: number;
  /** Still being worked out, beside whatever comes next. */
  readonly sizeProblems: Promise<readonly Problem[]>;
  /** Where `helm template` stood in for the dry run: its output, with hooks and any `crds/`. */
  readonly template?: string;
}

/** The user's own command as a dry run. Undefined where Helm refuses that, though the chart may render. */
export async function dryRun({ command, flags, session, version }: RenderRequest): Promise<DryRun | undefined> {
  const positionals = command.args.positionals;
  // Helm leaves validation to servers that can do it, so skipping its own changes no verdict, and saves it a large download.
  const run = (...extra: GivenFlag[]): Promise<Finished> =>
    runInSession(
      { form: command.verb, flags: [...flags, switchedOn('disable-openapi-validation'), ...extra], positionals },
      session,
    );
  let finished = await run();
  if (finished.status !== 0) {
    // This throws first if the fault is a helm too old for the dry run.
    const { major, minor } = await version();
    if (/cannot be imported/.test(finished.stderr) && (major > 3 || minor >= 17)) {
      finished = await run(switchedOn('take-ownership'));
    }
  }
  if (finished.status !== 0 && NOT_ABOUT_THE_CHART.test(finished.stderr)) return undefined;
  const json = jsonIn(succeeded(finished));
  const record = parseRecord(json, "helm's output");
  return { record, major: record.applyMethod ? 4 : 3, sizeProblems: sizeProblems(json) };
}

export interface TemplateOptions {
  /** The revision that an upgrade starts from. */
  readonly baseline: ReleaseRecord | undefined;
  /** Beyond those that the cluster serves. */
  readonly apiVersions: readonly string[];
  readonly includeCrds: boolean;
}

/** `helm template`, told all it can be about the cluster. Its output holds hooks too. */
export async function template(
  request: RenderRequest,
  { baseline, apiVersions, includeCrds }: TemplateOptions,
): Promise<string> {
  const { command, flags, session, version } = request;
  const [{ major }, discovery, kubeVersion] = await Promise.all([
    version(),
    session.cluster.discover(),
    session.cluster.version(),
  ]);
  const served = discovery.types.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]);
  return withTempFolder(session.host, async (folder) => {
    const inherited = {
      name: 'values',
      value: writePrivate(
        path.join(folder, 'inherited.json'),
        stringifyJson(inheritedValues(flags, baseline, 'with-defaults')),
      ),
    };
    const own: GivenFlag[] = [
      { name: 'kube-version', value: kubeVersion },
      ...[...new Set([...served, ...apiVersions])].map((value) => ({ name: 'api-versions', value })),
      { name: 'is-upgrade', value: String(baseline !== undefined) },
      { name: 'include-crds', value: String(includeCrds) },
    ];
    const passed = flags.filter(
      ({ name }) => !Object.hasOwn(UPGRADE_ONLY, name) && !['server-side', 'hide-notes'].includes(name),
    );
    // Helm 4 has no form that looks objects up without also refusing unknown kinds.
    const form = major === 3 ? 'template-with-lookup' : 'template';
    return templateOutput(
      await runInSession(
        { form, flags: [inherited, ...passed, ...own], positionals: command.args.positionals },
        session,
      ),
    );
  });
}

/** What an upgrade takes over from the baseline, by the values-reuse flags. */
export function inheritedValues(
  flags: readonly GivenFlag[],
  baseline: ReleaseRecord | undefined,
  part: 'with-defaults' | 'user',
): ReleaseRecord['values'] {
  const args = { flags, positionals: [] };
  if (!baseline || isOn(args, 'reset-values')) return {};
  if (isOn(args, 'reuse-values')) {
    return part === 'user' ? baseline.values : overlay(baseline.chart.defaults, baseline.values);
  }
  const hasNewValues = flags.some(({ name }) => Object.hasOwn(VALUE_FLAGS, name));
  return isOn(args, 'reset-then-reuse-values') || !hasNewValues ? baseline.values : {};
}

/** The flags that say where a chart is and how to get it. */
const SOURCE_FLAGS =
  /^(version|devel|repo|username|password|pass-credentials|(ca|cert|key)-file|insecure-skip-tls-verify|plain-http|keyring|verify|registry-config|repository-(cache|config))$/;

/** All of a record but its manifest, for a chart that only `template` will render. */
export async function describe(request: RenderRequest, baseline: ReleaseRecord | undefined): Promise<ReleaseRecord> {
  const { command, flags, session } = request;
  const [shown, given] = await Promise.all([
    runInSession(
      { form: 'show-chart', flags: flags.filter(({ name }) => SOURCE_FLAGS.test(name)), positionals: [command.chart] },
      session,
    ),
    mergedValues(flags, session),
  ]);
  const metadata = parseYaml(templateOutput(shown), `${command.chart}: Chart.yaml`);
  const inherited = inheritedValues(flags, baseline, 'user');
  const values =
    isEmpty(given) && baseline && !isOn(command.args, 'reset-values') ? baseline.values : overlay(inherited, given);
  const name = command.release ?? 'release-name';
  return { ...recordFrom({ name, version: 1, chart: { metadata } }, command.chart), values };
}

/** Helm merges the value flags itself, into an empty chart. */
export function mergedValues(
  flags: readonly GivenFlag[],
  { host }: Pick<Session, 'host'>,
): Promise<ReleaseRecord['values']> {
  const valueFlags = flags.filter(({ name }) => Object.hasOwn(VALUE_FLAGS, name));
  if (valueFlags.length === 0) return Promise.resolve({});
  return withTempFolder(host, async (folder) => {
    writePrivate(path.join(folder, 'Chart.yaml'), 'apiVersion: v2\nname: values\nversion: 1.0.0\n');
    writePrivate(path.join(folder, 'templates/values.yaml'), 'values: {{ toJson .Values | b64enc | quote }}\n');
    const stdout = succeeded(
      await runOffline({ form: 'template', flags: valueFlags, positionals: ['values', folder] }, host),
    );
    return objectAt(parseJson(fromBase64(stringAt(parseYaml(stdout, "helm's output"), 'values') ?? '')));
  });
}
