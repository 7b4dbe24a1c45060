import { diffFormat, jsonFormat, simpleFormat, templateData } from '../../helm-diff/formats/formats.js';
import { itemsOf, type ReportItem } from '../../helm-diff/formats/items.js';
import type { HelmDiffOptions } from '../../helm-diff/formats/options.js';
import { structuredFormat } from '../../helm-diff/formats/structured.js';
import { isUnsettled } from '../../helm-diff/upgrade.js';
import { willFail } from '../../plan/summary.js';
import type { Plan } from '../../plan/types.js';
import { loadRenderer } from '../../report/load.js';
import { joinLines, noticeLines } from '../../report/notices.js';
import type { Io } from '../command.js';
import type { CommandOptions } from '../options.js';
import { reportTripped, savePlan } from '../present.js';

interface Printing {
  readonly format: string | undefined;
  readonly report: HelmDiffOptions;
  readonly options: CommandOptions;
}

const CHANGES_FOUND =
  'Error: identified at least one change, exiting with non-zero exit code (detailed-exitcode parameter enabled)\n';

/** Prints a plan as helm-diff would, and gives its exit code. Its formats have no place for problems: those go to standard error. */
export async function printDiff(plan: Plan, printing: Printing, io: Io): Promise<number> {
  const { format, report, options } = printing;
  const items = itemsOf(plan, report);
  await io.stdout(await reportOf(plan, items, printing, io));
  if (format !== 'dyff') io.stderr(joinLines(noticeLines(plan).map((line) => line.replace(/^# /, ''))));
  await savePlan(plan, options, io);

  const fails = plan.targets.some(willFail);
  // Without dry runs a failure is a guess, and helmfile does not pass on the flags that might avert it.
  const isChecked = plan.mode === 'server' || plan.mode === 'full';
  if (plan.targets.some(({ complete }) => !complete) || (fails && isChecked)) return 1;
  if (reportTripped(plan, options, io)) return 4;
  // On 0, helmfile skips the upgrade.
  const hasWork = items.length > 0 || fails || plan.targets.some(isUnsettled);
  if (!options.detailedExitcode || !hasWork) return 0;
  io.stderr(CHANGES_FOUND);
  return 2;
}

async function reportOf(
  plan: Plan,
  items: readonly ReportItem[],
  { format, report }: Printing,
  io: Io,
): Promise<string> {
  const file = io.env.HELM_DIFF_TPL;
  switch (format) {
    case 'simple':
      return simpleFormat(items, report);
    case 'structured':
      return structuredFormat(items);
    case 'json':
      return jsonFormat(items);
    case 'template':
      return file
        ? (await import('../../helm-diff/template.js')).renderReportTemplate(file, templateData(items), io)
        : jsonFormat(items);
    case 'dyff':
      return (await loadRenderer('text'))(withoutBodies(plan, report.suppress ?? []), report);
    default:
      return diffFormat(items, report);
  }
}

function withoutBodies(plan: Plan, kinds: readonly string[]): Plan {
  const targets = plan.targets.map((target) => ({
    ...target,
    changes: target.changes.map((change) =>
      kinds.includes(change.kind) ? { ...change, before: null, after: null, fields: [] } : change,
    ),
    hooks: target.hooks.map((hook) =>
      kinds.includes(hook.kind) ? { ...hook, before: undefined, after: undefined, fields: [] } : hook,
    ),
    drift: target.drift.map((drift) => (kinds.includes(drift.kind) ? { ...drift, fields: [] } : drift)),
  }));
  return { ...plan, targets };
}
