import fs from 'node:fs';
import path from 'node:path';
import { readText } from '../host/files.js';
import type { Host } from '../host/host.js';
import { parseYaml } from '../objects/yaml-read.js';
import type { Config } from './config.js';
import { describeRules } from './describe.js';
import { ruleSetOf, type RuleOptions } from './from-options.js';
import { gateNamed, type GatePolicy } from './gate-policy.js';
import type { Jq } from './rule.js';
import type { Rules } from './rules.js';

export interface LoadedRules {
  readonly rules?: Rules;
  /** The rules less those of a kplan.yaml that was only found, where it has any. See `GatePolicy.foundFile`. */
  readonly trustedRules?: Rules;
  readonly gates?: GatePolicy;
  readonly allowHosts?: readonly string[];
  /** Each rule and view filter in words, for the plan's record. */
  readonly ruleTexts?: readonly string[];
}

/** A kplan.yaml from the base of a merge. It is read in place of the nearest one, and trusted. */
export interface ConfigText {
  readonly name: string;
  readonly text: string;
}

export const CONFIG_NAME = 'kplan.yaml';
const NO_CONFIG: Config = { rules: [], view: {}, failOn: [], acceptances: [] };

/** The file's rules and gates, then those given. jq and the file's schema load only when needed. */
export async function loadRules(options: RuleOptions, host: Host, reviewed?: ConfigText): Promise<LoadedRules> {
  const given = ruleSetOf(options);
  const foundFile = options.config === undefined && !reviewed ? nearestConfig(host.cwd) : undefined;
  const file = options.config ?? foundFile;
  const input = file ? { name: file, text: await readText(file, host) } : reviewed;
  const written = input && options.config !== false ? await configIn(input) : NO_CONFIG;
  const { allowHosts } = written;
  const gates = {
    given: (options.failOn ?? []).map((word) => gateNamed(word, 'failOn', 'usage')),
    inFile: written.failOn,
    acceptances: written.acceptances,
    foundFile,
  };
  const rules = [...written.rules, ...given.rules];
  // A view filter on the command line replaces the file's, or it could only ever narrow the view.
  const view = {
    ...written.view,
    ...Object.fromEntries(Object.entries(given.view).filter(([, list]) => list?.length)),
  };
  if (rules.length === 0 && Object.keys(view).length === 0) return { gates, allowHosts };

  const needsJq = rules.some(({ type }) => type === 'filter');
  const jq: Jq = needsJq ? await (await import('./jq.js')).jqFor(rules, host) : async () => [];
  const { rulesFrom } = await import('./engine.js');
  const foundFileHides = foundFile !== undefined && written.rules.some(({ type }) => type !== 'mask');
  return {
    rules: rulesFrom({ rules, view }, jq),
    trustedRules: foundFileHides ? rulesFrom({ rules: given.rules, view: {} }, jq) : undefined,
    gates,
    allowHosts,
    ruleTexts: describeRules({ rules, view }),
  };
}

/** Relative to `cwd`, as it is named in messages. */
function nearestConfig(cwd: string): string | undefined {
  for (let folder = path.resolve(cwd); ; folder = path.dirname(folder)) {
    const file = path.join(folder, CONFIG_NAME);
    if (fs.existsSync(file)) return path.relative(cwd, file);
    if (folder === path.dirname(folder)) return undefined;
  }
}

async function configIn({ name, text }: ConfigText): Promise<Config> {
  const document = parseYaml(text, name);
  return document === null ? NO_CONFIG : (await import('./config.js')).readConfig(document, name);
}
