import os from 'node:os';
import path from 'node:path';
import { runHelm, type HelmRun } from '../../host/helm.js';
import type { Host } from '../../host/host.js';
import type { Finished } from '../../host/programs.js';
import { withTempFolder, writePrivate } from '../../host/temporary.js';
import { withTimeLimit } from '../../host/time-limit.js';
import { hasCode, KplanError } from '../../objects/errors.js';
import { fromBase64 } from '../../objects/text.js';
import { LIBRARY } from './library.js';
import { literalOf } from './literal.js';
import { rewrite, type Template } from './rewrite.js';

export type { Template } from './rewrite.js';
export type TemplateHost = Pick<Host, 'env' | 'cwd' | 'signal'>;
export type Rendered = string | KplanError;

interface Job {
  readonly id: number;
  readonly template: Template;
  readonly rewritten: string;
}

const TIME_LIMIT_MS = 30_000;

export function isTemplate(text: string): boolean {
  return text.includes('{{');
}

/**
 * Renders Go templates with Sprig in one run of `helm template`, which has no cluster, environment or DNS to offer
 * them. Gives each one's text or its own error, in order; throws only if helm cannot be run.
 */
export async function renderTemplates(templates: readonly Template[], host: TemplateHost): Promise<Rendered[]> {
  const results: Rendered[] = templates.map(({ text }) => text);
  const jobs = templates.flatMap((template, id): Job[] => {
    try {
      return isTemplate(template.text) ? [{ id, template, rewritten: rewrite(template, `${id}/`) }] : [];
    } catch (error) {
      if (!(error instanceof KplanError)) throw error;
      results[id] = error;
      return [];
    }
  });
  for (const [id, result] of await renderJobs(jobs, host)) results[id] = result;
  return results;
}

export async function renderTemplate(template: Template, host: TemplateHost): Promise<string> {
  const [result = ''] = await renderTemplates([template], host);
  if (typeof result !== 'string') throw result;
  return result;
}

/** Helm stops at the first failure. The rest are tried again in halves, so that many failures do not cost n². */
async function renderJobs(jobs: readonly Job[], host: TemplateHost): Promise<[number, Rendered][]> {
  if (jobs.length === 0) return [];
  const { status, stdout, stderr } = await runChart(jobs, host);
  if (status === 0) {
    const texts = new Map([...stdout.matchAll(/^t(\d+): "(.*)"$/gm)].map(([, id, text = '']) => [Number(id), text]));
    return jobs.map((job) => {
      const text = texts.get(job.id);
      return [job.id, text === undefined ? failureOf(job, 'helm printed no result') : fromBase64(text)];
    });
  }
  const blamed = Number(/templates\/_?(\d+)\./.exec(stderr)?.[1]);
  const failed = jobs.length === 1 ? jobs[0] : jobs.find(({ id }) => id === blamed);
  const rest = jobs.filter((job) => job !== failed);
  const half = Math.ceil(rest.length / 2);
  const others = [...(await renderJobs(rest.slice(0, half), host)), ...(await renderJobs(rest.slice(half), host))];
  return failed ? [[failed.id, failureOf(failed, stderr)], ...others] : others;
}

function runChart(jobs: readonly Job[], host: TemplateHost): Promise<Finished> {
  return withTempFolder(host, async (chart) => {
    const write = (file: string, text: string): string => writePrivate(path.join(chart, file), text);
    write('Chart.yaml', 'apiVersion: v2\nname: kplan\nversion: 0.0.0\n');
    write('templates/_library.tpl', LIBRARY);
    // `include` where one might expect `tpl`, which would drop the "<no value>" that Go prints for nil.
    for (const { id, template, rewritten } of jobs) {
      write(`templates/_${id}.tpl`, rewritten);
      const call = `include "kplan/templates/_${id}.tpl" ${literalOf(template.data)}`;
      write(`templates/${id}.yaml`, `t${id}: "{{ ${call} | b64enc }}"\n`);
    }
    const run: HelmRun = {
      form: 'template',
      positionals: [chart],
      env: { KUBECONFIG: os.devNull, HELM_KUBECONTEXT: undefined },
      ifMissing: 'kplan renders Go templates with Helm 3 or 4: put helm on the PATH, or set HELM_BIN.',
    };
    const tooSlow = new KplanError('limit-exceeded', `did not finish in ${TIME_LIMIT_MS / 1000} s`);
    try {
      return await withTimeLimit(host, { ms: TIME_LIMIT_MS, error: tooSlow }, (timed) => runHelm(run, timed));
    } catch (error) {
      if (!hasCode(error, 'limit-exceeded')) throw error;
      return { status: null, stdout: '', stderr: error.message };
    }
  });
}

/** Keeps the line and the cause from Helm's error, and leaves out the generated chart and the rewritten expression. */
function failureOf({ template: { source } }: Job, stderr: string): KplanError {
  const message = stderr
    .replace(/^[^]*?Error: /, '')
    .replace(/\s*Use --debug flag[^]*/, '')
    .replace(/\s+/g, ' ')
    .trim();
  const [, keyLine, missing] = /kplan:(\d+): (.*map has no entry for key .*)/.exec(message) ?? [];
  if (missing) {
    return new KplanError('template-missing-key', `${source}:${keyLine}: ${missing}`, {
      hint: 'Add the key, or test for it with hasKey or dig.',
    });
  }
  const line = [...message.matchAll(/templates\/_\d+\.tpl:(\d+)/g)].at(-1)?.[1];
  const cause = message
    .replace(/^(parse|execution) error at \(.*?\): /, '')
    .replace(/^.*executing ".*?" at <.*?>: /, '')
    .replace(/kplan\/templates\/_\d+\.tpl:/g, 'line ');
  return new KplanError('template-failed', `${source}${line ? `:${line}` : ''}: ${cause}`);
}
