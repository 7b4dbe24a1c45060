import fs from 'node:fs';
import path from 'node:path';
import type { Rules } from '../compare/rules.js';
import type { Jq, RuleSet } from '../compare/rules/rule.js';
import { ruleSetOf, type RuleOptions } from '../compare/rules/written.js';
import { readText } from '../host/files.js';
import type { Host } from '../host/host.js';
import { parseYaml } from '../objects/yaml-read.js';

const CONFIG_NAME = 'kplan.yaml';
const NO_RULES: RuleSet = { rules: [], view: {} };

/** The file's rules, then those given; undefined if there are none. jq and the file's schema load only when needed. */
export async function loadRules(options: RuleOptions, host: Host): Promise<Rules | undefined> {
  const given = ruleSetOf(options);
  const file = options.config ?? nearestConfig(host.cwd);
  const written = file ? await readRules(file, host) : NO_RULES;
  const rules = [...written.rules, ...given.rules];
  // A view filter on the command line replaces the file's, or it could only ever narrow the view.
  const view = {
    ...written.view,
    ...Object.fromEntries(Object.entries(given.view).filter(([, list]) => list?.length)),
  };
  if (rules.length === 0 && Object.keys(view).length === 0) return undefined;

  const needsJq = rules.some(({ type }) => type === 'filter');
  const jq: Jq = needsJq ? await (await import('./rule-programs.js')).jqFor(rules, host) : async () => [];
  return (await import('../compare/rules/engine.js')).rulesFrom({ rules, view }, jq);
}

/** Relative to `cwd`, as it is named in messages. */
function nearestConfig(cwd: string): string | undefined {
  for (let folder = path.resolve(cwd); ; folder = path.dirname(folder)) {
    const file = path.join(folder, CONFIG_NAME);
    if (fs.existsSync(file)) return path.relative(cwd, file);
    if (folder === path.dirname(folder)) return undefined;
  }
}

async function readRules(file: string, host: Host): Promise<RuleSet> {
  const document = parseYaml(await readText(file, host), file);
  return document === null ? NO_RULES : (await import('../compare/rules/config.js')).readConfig(document, file);
}
