// Will it succeed?
import { counted } from '../../objects/text.js';
import { summarize, willFail } from '../../plan/summary.js';
import type { Plan } from '../../plan/types.js';
import { modesOf } from '../modes.js';
import { brokenCount } from '../outline/breaks.js';
import { uncheckedLines } from '../outline/gates.js';
import { inShare, whereAndWhen, type Reach } from '../where.js';
import { presentIn } from '../wording.js';

/** In kplan's own words alone. A bare "Succeeds." is said only of what the server has checked in full. */
export function headlineOf(plan: Plan, reach: Reach): string {
  const { targets, mode, gates } = plan;
  const incomplete = targets.filter(({ complete }) => !complete);
  const failing = targets.filter(willFail);
  const broken = brokenCount(targets);
  const tripped = new Set(gates?.tripped.map(({ gate }) => gate)).size;
  const troubles = presentIn([
    broken > 0 && `breaks ${counted(broken, 'object')}`,
    tripped > 0 && `trips ${counted(tripped, 'gate')}`,
  ]).join(' and ');
  if (incomplete.length + failing.length > 0) {
    return presentIn([
      failing.length > 0 && `Fails${whereAndWhen(failing, reach)}.`,
      incomplete.length > 0 && `Incomplete${whereAndWhen(incomplete, reach)}.`,
      troubles && `It also ${troubles}.`,
    ]).join(' ');
  }
  if (reach.size === 0) return `Nothing was planned${troubles && `, and that ${troubles}`}.`;
  if (modesOf(plan).every((one) => one === 'source')) {
    return `Not tried on a cluster${troubles && `, and ${troubles}`}.`;
  }
  const isSure = mode === 'server' && summarize(targets).unverified + uncheckedLines(plan).length === 0;
  const verdict = `Succeeds${inShare(targets, reach)}${isSure ? '' : ', as far as was checked'}`;
  return `${verdict}${troubles && `, but ${troubles}`}.`;
}
