import type { Session, Tool } from '../../intent/tool.js';
import { problemOf } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import { findApp, type App } from './app.js';
import { decide } from './decide.js';
import { readInput, type KappInput } from './input.js';
import { observeDelete, observeDeploy } from './observe.js';
import { DELETE_FLAGS, DEPLOY_FLAGS, readOptions, type KappOptions } from './options.js';
import type { KappRun } from './prepare.js';
import { yttOverlay } from './ytt.js';

/** kapp 0.60, modelled: no kapp binary is run. */
export const kapp: Tool = {
  verbs: { deploy: DEPLOY_FLAGS, d: DEPLOY_FLAGS, dep: DEPLOY_FLAGS, delete: DELETE_FLAGS },
  command(verb, args, host) {
    const options = readOptions(verb === 'delete' ? 'delete' : 'deploy', args, host);
    let reading: Promise<KappInput> | undefined;
    return {
      connection: options.connection,
      async intent(session) {
        if (verb === 'delete') {
          const run = await runOf(options, session);
          if (run.app.isNew) return { steps: [], problems: [noSuchApp(run.app)] };
          return decide(await observeDelete(run, session), run);
        }
        // The files come first, so that a fault in them is reported even with no cluster at hand.
        const input = await (reading ??= readInput(options.files, host));
        const run = await runOf(options, session);
        return decide(await observeDeploy(input, run, session, yttOverlay(session.host)), run);
      },
    };
  },
};

async function runOf(options: KappOptions, { cluster }: Session): Promise<KappRun> {
  const [app, discovery] = await Promise.all([findApp(options, cluster), cluster.discover()]);
  return { options, app, discovery, namespace: cluster.namespace, now: new Date() };
}

function noSuchApp({ name, namespace }: App): Problem {
  return problemOf(
    'app-not-found',
    `there is no kapp app ${name} in the namespace ${namespace}, so nothing is deleted`,
    { hint: 'Check -a and -n.' },
  );
}
