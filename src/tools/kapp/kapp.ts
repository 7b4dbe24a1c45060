import type { Session, Tool } from '../../intent/tool.js';
import { problemOf } from '../../plan/problems.js';
import type { Problem } from '../../plan/types.js';
import { findApp, type App } from './app.js';
import { decide } from './decide.js';
import { readInput, type Input } from './input.js';
import { observeDelete, observeDeploy } from './observe.js';
import { DELETE_FLAGS, DEPLOY_FLAGS, readOptions, type KappOptions } from './options.js';
import type { Setting } from './prepare.js';
import { yttOverlay } from './ytt.js';

/** kapp 0.60, modelled: no kapp binary is run. */
export const kapp: Tool = {
  verbs: { deploy: DEPLOY_FLAGS, d: DEPLOY_FLAGS, dep: DEPLOY_FLAGS, delete: DELETE_FLAGS },
  command(verb, args, host) {
    const options = readOptions(verb === 'delete' ? 'delete' : 'deploy', args, host);
    let reading: Promise<Input> | undefined;
    return {
      connection: options.connection,
      async intent(session) {
        if (verb === 'delete') {
          const setting = await settingOf(options, session);
          if (setting.app.isNew) return { steps: [], problems: [noSuchApp(setting.app)] };
          return decide(await observeDelete(setting, session), setting);
        }
        // The files come first, so that a fault in them is reported even with no cluster at hand.
        const input = await (reading ??= readInput(options.files, host));
        const setting = await settingOf(options, session);
        return decide(await observeDeploy(input, setting, session, yttOverlay(session.host)), setting);
      },
    };
  },
};

async function settingOf(options: KappOptions, { cluster }: Session): Promise<Setting> {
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
