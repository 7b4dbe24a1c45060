// Plans for what only the page has to cope with.
import { refOf } from '../../../src/objects/object.js';
import { change, object, planOf, target } from '../../unit/report/plans.js';

const pods = (container) => ({ template: { spec: { containers: [{ name: 'main', ...container }] } } });
const web = (name, image, replicas) => object('Deployment', name, { spec: { replicas, ...pods({ image }) } });

/** Workloads that all get the same image. */
export function sharingPlan(count) {
  const upgraded = (_, index) => change(web(`web-${index}`, 'shop:1'), web(`web-${index}`, 'shop:2'));
  return planOf(
    target({ changes: [change(null, object('Secret', 'new')), ...Array.from({ length: count }, upgraded)] }),
  );
}

/** A rejected change to a value that lies deep in its object. */
export function driftedPlan() {
  const stopping = (script) =>
    object('Deployment', 'web', {
      spec: pods({ lifecycle: { preStop: { exec: { command: ['sh', '-c', script] } } } }),
    });
  const rejected = change(stopping('sleep 10'), stopping('sleep 5'), {
    outcome: 'rejected',
    effects: ['restarts-pods'],
  });
  const problem = { severity: 'error', code: 'field-conflict', message: 'A conflict.', object: refOf(stopping('')) };
  return planOf(target({ changes: [rejected], problems: [problem] }));
}

export function hookedPlan() {
  const job = (name, ...args) => object('Job', name, { spec: pods({ args }) });
  const { before, after, fields } = change(job('migrate', 'up'), job('migrate', 'up', '--drop-all'));
  const settings = { weight: 0, deletePolicies: [] };
  const hooks = [
    { ...refOf(after), ...settings, event: 'pre-upgrade', change: 'changed', before, after, fields },
    { ...refOf(job('notify')), ...settings, event: 'post-upgrade', change: 'unchanged' },
  ];
  return planOf(target({ hooks }));
}

/** 33 clusters: prod-7 is scaled by hand, prod-12 has drift that stays, and prod-21 is down. */
export function shopFleetPlan() {
  const member = (number) => {
    const cluster = `prod-${number}`;
    const unreachable = { severity: 'error', code: 'cluster-unreachable', message: 'It did not answer.' };
    if (number === 21) return target({ cluster, complete: false, problems: [unreachable] });
    const isScaled = number === 7;
    const upgrade = change(web('web', 'shop:1', isScaled ? 6 : 2), web('web', 'shop:2', 2), {
      effects: isScaled ? ['scales-down', 'restarts-pods'] : ['restarts-pods'],
      causes: { 'spec.replicas': { cause: 'drift-reverted', manager: 'kubectl-scale' } },
    });
    const deletion = change(object('Service', 'debug', { spec: { clusterIP: `10.0.0.${number}` } }), null);
    const drift = number === 12 ? [{ ...refOf(upgrade.after), fields: [{ path: 'spec.paused', live: true }] }] : [];
    return target({ cluster, changes: [upgrade, deletion], drift });
  };
  return planOf(...Array.from({ length: 33 }, (_, index) => member(index + 1)));
}
