import { verifyPlan } from '../../comparisons/verify/verify.js';
import { isOn, usageError, type Flags } from '../../flags/flags.js';
import { joinPlans } from '../../plan/join.js';
import type { Command } from '../command.js';
import { readInvocation, readOptions } from '../options.js';
import { present } from '../present.js';
import { readSavedPlan } from '../saved-plans.js';
import { clusterChoiceOf, READING_FLAGS, refuseDeployOptions } from './reading.js';

const FLAGS: Flags = {
  ...READING_FLAGS,
  'trust-kubeconfigs': { help: 'For a fleet: let its kubeconfig Secrets run programs and read files here' },
};

export const verifyCommand: Command = {
  usage: ['[options] verify PLAN.json...'],
  description:
    'After a deploy, compares the cluster with a plan that --out saved. It prints each object and field that is not as the plan said, and then exits 4. It needs only read access.',
  examples: ['kplan verify plan.json', "kplan verify plan.json --contexts 'prod-*' -o markdown"],
  flags: FLAGS,
  plans: true,
  async run(invocation, io) {
    const args = readInvocation(invocation, 'verify', FLAGS);
    refuseDeployOptions(args, 'verify');
    if (args.positionals.length === 0) {
      throw usageError('kplan verify needs a saved plan', 'Write: kplan verify PLAN.json');
    }
    const options = await readOptions(args, io);
    const plan = joinPlans(await Promise.all(args.positionals.map((file) => readSavedPlan(file, io))));
    const trust = isOn(args, 'trust-kubeconfigs') ? 'everything' : 'authority-files';
    return present(await verifyPlan({ ...clusterChoiceOf(args, options), plan, trust }, options.plan, io), options, io);
  },
};
