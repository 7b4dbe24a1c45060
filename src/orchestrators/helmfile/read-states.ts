// Has helmfile read its state files, for all that its calls to helm do not show: needs, hooks and how to deploy.
import path from 'node:path';
import { isOn, switchedOn, valuesOf, type GivenFlag } from '../../flags/flags.js';
import type { Host } from '../../host/host.js';
import { withTempFolder } from '../../host/temporary.js';
import { stateFlagsOf, type HelmfileCommand } from './flags.js';
import { helmfileError, runHelmfile } from './program.js';
import { isNeeded, parseStates, type State } from './state.js';

/** Only with some selector does `build` leave out the releases whose `condition` is off. No release has this name. */
const EVERY_RELEASE = { name: 'selector', value: 'name!=-' };

export async function readStates(command: HelmfileCommand, host: Host): Promise<State[]> {
  const { args } = command;
  const isNarrowed = valuesOf(args, 'selector').length > 0;
  const flags = [
    ...stateFlagsOf(command),
    ...(isNarrowed ? [] : [EVERY_RELEASE, switchedOn('allow-no-matching-release')]),
  ];
  const takesNeeds = (isNarrowed && isOn(args, 'include-needs')) || isOn(args, 'include-transitive-needs');
  return takesNeeds ? withNeeds(flags, host) : build(flags, host);
}

/** `build` has no flag to include needs, so it is asked for them by name. */
async function withNeeds(flags: readonly GivenFlag[], host: Host): Promise<State[]> {
  const states = await build(flags, host);
  const unmet = states.flatMap(({ releases }) =>
    releases.flatMap((release) =>
      release.needs.filter((need) => !releases.some((other) => isNeeded(other, need, release))),
    ),
  );
  const selectors = new Set(unmet.map((need) => `name=${need.split('/').at(-1)}`));
  const added = [...selectors].filter((selector) => !flags.some(({ value }) => value === selector));
  if (added.length === 0) return states;
  return withNeeds([...flags, ...added.map((value) => ({ name: 'selector', value }))], host);
}

async function build(flags: readonly GivenFlag[], host: Host): Promise<State[]> {
  let built = await runHelmfile({ form: 'build', flags }, host);
  // `build` fetches the charts that it patches, yet adds no repository, so a failed helm command may only lack one.
  const mayAddRepositories = !flags.some(({ name }) => name === 'skip-deps' || name === 'skip-refresh');
  if (built.status !== 0 && mayAddRepositories && /^COMMAND:|^PATH:/m.test(built.stderr)) {
    await runHelmfile({ form: 'repos', flags }, host);
    built = await runHelmfile({ form: 'build', flags }, host);
  }
  if (built.status !== 0) throw helmfileError(built, [], host);
  const states = parseStates(built.stdout);
  const hooks = states.flatMap(({ releases }) => releases.flatMap((release) => release.hooks));
  if (hooks.some(({ events }) => events.includes('cleanup'))) await cleanUp(flags, host);
  return states;
}

/** `build` runs each release's `prepare` hooks and not its `cleanup` hooks. `write-values` does the reverse. */
function cleanUp(flags: readonly GivenFlag[], host: Host): Promise<unknown> {
  return withTempFolder(host, (folder) => {
    const output = { name: 'output-file-template', value: path.join(folder, 'values.yaml') };
    return runHelmfile({ form: 'write-values', flags: [...flags, output] }, host);
  });
}
