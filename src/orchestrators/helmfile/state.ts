// A state file as `helmfile build` prints it, with its templates rendered. Pure.
import path from 'node:path';
import * as z from 'zod';
import { checked } from '../../objects/checked.js';
import type { Json } from '../../objects/json.js';
import { parseYaml } from '../../objects/yaml-read.js';

const flag = z.boolean().optional();
const words = z.array(z.coerce.string()).default([]);
const anyList = z.array(z.custom<Json>()).default([]);

const hookSchema = z.object({
  name: z.string().default(''),
  events: words,
  command: z.string().default(''),
  args: words,
  kubectlApply: z.record(z.string(), z.string()).optional(),
});

/** What a release sets for itself, and otherwise takes from `helmDefaults`. */
const settingsSchema = z.object({
  kubeContext: z.string().optional(),
  atomic: flag,
  rollbackOnFailure: flag,
  cleanupOnFail: flag,
  createNamespace: flag,
  force: flag,
  forceConflicts: flag,
  wait: flag,
  waitForJobs: flag,
  disableValidation: flag,
  skipCRDs: flag,
  serverSide: z.coerce.string().optional(),
  cascade: z.string().optional(),
  historyMax: z.number().optional(),
});

const releaseSchema = settingsSchema.extend({
  name: z.coerce.string(),
  namespace: z.coerce.string().default(''),
  installed: z.boolean().default(true),
  needs: words,
  hooks: z.array(hookSchema).default([]),
  disableValidationOnInstall: flag,
  updateStrategy: z.string().optional(),
  valuesPathPrefix: z.string().default(''),
  values: anyList,
  secrets: anyList,
  set: anyList,
  setString: anyList,
});

const stateSchema = z.object({
  filepath: z.string().default(''),
  helmBinary: z.string().default('helm'),
  kubeContext: z.string().optional(),
  namespace: z.string().optional(),
  helmDefaults: settingsSchema.extend({ args: words, diffArgs: words, syncArgs: words }).prefault({}),
  environments: z.record(z.string(), z.object({ kubeContext: z.string().optional(), values: anyList })).default({}),
  bases: words,
  values: anyList,
  helmfiles: z
    .array(z.union([z.string(), z.object({ path: z.string() }).transform((entry) => entry.path)]))
    .default([]),
  releases: z.array(releaseSchema).default([]),
  hooks: z.array(hookSchema).default([]),
  renderedvalues: z.custom<Json>().optional(),
});

export type StateHook = z.output<typeof hookSchema>;
export type ReleaseSettings = z.output<typeof settingsSchema>;
export type ReleaseSpec = z.output<typeof releaseSchema>;
export interface State extends z.output<typeof stateSchema> {
  /** Its whole path. */
  readonly file: string;
}

/** In the order in which helmfile takes them: a state's `helmfiles` come before it. */
export function parseStates(output: string): State[] {
  const parts = output.split(/^---\n# +Source: /m).slice(1);
  return parts.map((part) => {
    const heading = part.slice(0, part.indexOf('\n'));
    const where = `what helmfile read from ${heading}`;
    const state = checked(stateSchema, parseYaml(part.slice(heading.length), where), {
      code: 'helmfile-failed',
      where,
    });
    // The heading puts the current folder before the path, even before a whole one, as the files of a folder have.
    const file = path.isAbsolute(state.filepath) ? state.filepath : heading;
    const releases = state.releases.map((release) => ({
      ...release,
      namespace: state.namespace ?? release.namespace,
      kubeContext: state.kubeContext ?? release.kubeContext,
    }));
    return { ...state, releases, file };
  });
}

export function settingOf<K extends keyof ReleaseSettings>(
  key: K,
  release: ReleaseSpec,
  state: State,
): ReleaseSettings[K] {
  return release[key] ?? state.helmDefaults[key];
}

/** Undefined for the kubeconfig's current one. */
export function contextOf(release: ReleaseSpec, state: State, environment: string): string | undefined {
  return release.kubeContext ?? state.environments[environment]?.kubeContext ?? state.helmDefaults.kubeContext;
}

/** A need is `[[context/]namespace/]name`, and takes what it leaves out from the release that has it. */
export function isNeeded(candidate: ReleaseSpec, need: string, by: ReleaseSpec): boolean {
  const parts = need.split('/');
  const context = parts.length > 2 ? parts.slice(0, -2).join('/') : by.kubeContext;
  const namespace = parts.at(-2) ?? by.namespace;
  return candidate.name === parts.at(-1) && candidate.namespace === namespace && candidate.kubeContext === context;
}

export function allHooksOf(states: readonly State[]): StateHook[] {
  return states.flatMap(({ hooks, releases }) => [...hooks, ...releases.flatMap((release) => release.hooks)]);
}
