// `helm template`, as Argo CD runs it: with no release, and no cluster for `lookup`.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { switchedOn, type GivenFlag } from '../../../flags/flags.js';
import { chartIn } from '../../../gitops/chart-repository.js';
import {
  chartInTree,
  checkDependency,
  foldersOfChart,
  unpacked,
  writtenChart,
  type DependencyFinder,
  type WrittenChart,
} from '../../../gitops/charts.js';
import { buildFailure } from '../../../gitops/failure.js';
import { documentsOf } from '../../../gitops/kustomization-files.js';
import { reviewedIn, type Tree } from '../../../gitops/tree.js';
import { runHelm } from '../../../host/helm.js';
import { writePrivate } from '../../../host/temporary.js';
import { isObject, type JsonObject } from '../../../objects/json.js';
import { isTellingSecret, leavesOf } from '../../../secrets/leaves.js';
import type { Files } from '../../../sources/archive.js';
import { failureOf } from '../../../tools/helm/render/output.js';
import { helmError } from '../../../tools/helm/secrets.js';
import type { Scope } from '../model/scope.js';
import { accessTo, urlOfRepository } from './access.js';
import type { Source } from './source.js';

export interface Chart extends WrittenChart {
  /** Its text and that of its subcharts may give another result each time. */
  readonly mayVary: boolean;
  /** Those among its default values. */
  readonly secrets: readonly string[];
}

export interface Capabilities {
  readonly kubeVersion: string;
  readonly apiVersions: readonly string[];
}

export interface TemplateRequest extends Capabilities {
  readonly chart: Chart;
  readonly release: string;
  readonly namespace: string;
  /** Lowest first. */
  readonly valueFiles: readonly ValuesFile[];
  readonly parameters: readonly Parameter[];
  /** Helm's own, such as `include-crds`, each with whether it is on. */
  readonly switches: Readonly<Record<string, boolean>>;
}

export interface ValuesFile {
  /** Names it in errors. */
  readonly name: string;
  readonly content: Buffer;
}

export interface Parameter {
  readonly flag: 'set' | 'set-string' | 'set-file';
  readonly name: string;
  /** For `set-file`, the file's content. */
  readonly value: string;
}

const VARYING = /\b(rand[A-Z]\w*|uuidv4|now|shuffle|gen[A-Z]\w*|htpasswd|bcrypt|encryptAES)\b/;

export function callsAnythingRandom(content: Buffer): boolean {
  const actions = content.toString().split('{{').slice(1);
  return actions.some((rest) => !/^-? ?\/\*/.test(rest) && VARYING.test(rest.split('}}', 1)[0] ?? ''));
}

/** Written once, for all the Applications that share it. */
export function chartAt(
  folder: string,
  { source, tree }: { source: Source; tree: Tree },
  scope: Scope,
): Promise<Chart> {
  const finder: DependencyFinder = async (written) => {
    const dependency = { ...written, repository: urlOfRepository(written.repository, scope) };
    const { repository: url, name, version } = dependency;
    await checkDependency(dependency, reviewedIn(tree, source.moves && scope.base), scope.policy);
    const { login, isPlain } = accessTo(url, scope);
    return chartIn({ url, login, insecure: isPlain, passCredentials: false }, name, version, scope);
  };
  return scope.once(['chart', source.key, folder], async () => {
    // This refuses a circle of local dependencies, which chartInTree would follow for ever.
    foldersOfChart(tree, folder);
    const files = await chartInTree(tree, folder, finder);
    const all = await withSubcharts(files);
    const named = (pattern: RegExp): Buffer[] =>
      all.flatMap(([name, content]) => (pattern.test(name) ? [content] : []));
    const defaults = leavesOf(named(/(^|\/)values\.yaml$/).flatMap(documentsOf));
    return {
      ...(await writtenChart(files, scope.scratch)),
      mayVary: named(/(^|\/)(templates\/|values\.yaml$)/).some(callsAnythingRandom),
      secrets: defaults.filter(isTellingSecret).map(({ text }) => text),
    };
  });
}

async function withSubcharts(files: Files): Promise<(readonly [string, Buffer])[]> {
  const archives = [...files].filter(([name]) => /(^|\/)charts\/[^/]+\.tgz$/.test(name));
  const inner = await Promise.all(archives.map(async ([name, content]) => [...(await unpacked(content, name))]));
  return [...files, ...inner.flat()];
}

export function valuesIn({ valueFiles, parameters }: Pick<TemplateRequest, 'valueFiles' | 'parameters'>): JsonObject[] {
  const ofParameters = parameters.map(({ name, value }) => ({ [name.split('.').at(-1) ?? '']: value }));
  return [...valueFiles.flatMap(({ content }) => documentsOf(content)).filter(isObject), ...ofParameters];
}

/** Helm's output. */
export function templated(request: TemplateRequest, scope: Scope): Promise<string> {
  const { chart, release, namespace, kubeVersion, apiVersions, switches } = request;
  return scope.inTurn(async () => {
    const cwd = fs.mkdtempSync(path.join(scope.scratch, 'values-'));
    const switchedOnHere = Object.keys(switches).filter((name) => switches[name]);
    const flags = [
      { name: 'namespace', value: namespace || 'default' },
      { name: 'kube-version', value: kubeVersion },
      { name: 'api-versions', value: apiVersions.join() },
      ...valueFlags(request, cwd),
      ...[...switchedOnHere, ...(chart.readsElsewhere ? ['skip-schema-validation'] : [])].map(switchedOn),
    ];
    const env = { KUBECONFIG: os.devNull, HELM_KUBECONTEXT: undefined, HELM_PLUGINS: path.join(cwd, 'no-plugins') };
    const run = {
      form: 'template',
      flags: flags.filter(({ value }) => value),
      positionals: [release, chart.folder],
      env,
    } as const;
    const finished = await runHelm(run, { ...scope.host, cwd });
    if (finished.status === 0) return finished.stdout;
    const given = leavesOf(valuesIn(request)).map(({ text }) => text);
    const names = request.valueFiles.map(({ name }) => name);
    const stderr = finished.stderr
      .replaceAll(chart.folder, 'the chart')
      .replace(/\.values-(\d+)/g, (written, index: string) => names[Number(index)] ?? written);
    const failure = failureOf({ ...finished, stderr });
    throw helmError(failure, scope.options.showSecrets ? [] : [...given, ...chart.secrets], [release, ...names]);
  });
}

/** The files are named from `cwd`, since Helm splits these flags at commas. */
function valueFlags({ valueFiles, parameters }: TemplateRequest, cwd: string): GivenFlag[] {
  const written = (name: string, content: Buffer | string): string =>
    path.basename(writePrivate(path.join(cwd, name), content));
  const ofParameters = parameters.map(({ flag, name, value }, index) => {
    if (flag !== 'set-file') return { name: flag, value: `${name}=${withCommasEscaped(value)}` };
    // Helm would take the rest of such a name for a file of this machine.
    if (/[=,]/.test(name)) throw buildFailure(`the file parameter ${JSON.stringify(name)} has = or , in its name`);
    return { name: flag, value: `${name}=${written(`file-${index}`, value)}` };
  });
  return [
    ...valueFiles.map(({ content }, index) => ({ name: 'values', value: written(`.values-${index}`, content) })),
    ...ofParameters,
  ];
}

function withCommasEscaped(value: string): string {
  return /^\{.*\}$/s.test(value) ? value : value.replace(/(?<!\\),/g, '\\,');
}
