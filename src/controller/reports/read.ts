import type { Cluster } from '../../cluster/cluster.js';
import { checked } from '../../objects/checked.js';
import { hasCode, KplanError } from '../../objects/errors.js';
import { gunzip } from '../../objects/gzip.js';
import { getIn } from '../../objects/json.js';
import type { KubeObject } from '../../objects/object.js';
import { bytesAt } from '../../objects/secret.js';
import { labelOf } from '../../orchestrators/sveltos/model/profile.js';
import { incompleteTarget } from '../../plan/incomplete.js';
import { problemFrom } from '../../plan/problems.js';
import { parsePlan } from '../../plan/saved.js';
import type { Mode, Plan, Target } from '../../plan/types.js';
import { joinTargets } from './bodies.js';
import {
  digestOf,
  PART_KEY,
  PART_TYPES,
  REPORT_FORMAT,
  REPORTS,
  reportStatusSchema,
  type Body,
  type ReportSpec,
  type ReportStatus,
} from './format.js';

type ReportReader = Pick<Cluster, 'get'>;

interface OpenedReport {
  readonly targets: readonly Target[];
  readonly mode?: Mode;
  /** Absent if the report could not be read that far. */
  readonly status?: ReportStatus;
}

const TRIES = 5;
const REWRITE_HINT = 'A running controller writes it again. `--template` plans on the spot instead.';

/** A body that cannot be read makes its target incomplete; the report's other bodies still show. */
export async function openReport(listed: KubeObject, spec: ReportSpec, reader: ReportReader): Promise<OpenedReport> {
  let report = listed;
  for (let tries = 1; ; tries++) {
    const { opened, intact } = await openOnce(report, spec, reader);
    // The controller removes a plan's parts once the report points to the next one's, perhaps while they were read.
    const current = intact || tries === TRIES ? null : await reader.get(REPORTS, report.metadata);
    if (!current || current.metadata.resourceVersion === report.metadata.resourceVersion) return opened;
    report = current;
  }
}

async function openOnce(
  report: KubeObject,
  spec: ReportSpec,
  reader: ReportReader,
): Promise<{ opened: OpenedReport; intact: boolean }> {
  const { namespace = '' } = report.metadata;
  const name = { cluster: `${namespace}/${spec.cluster.name}`, profile: labelOf(spec.profile) };
  const failed = (error: unknown): Target => incompleteTarget(name, [problemFrom(error)]);
  let status: ReportStatus;
  try {
    status = statusIn(report);
  } catch (error) {
    return { opened: { targets: [failed(error)] }, intact: false };
  }
  const bodies = await Promise.allSettled(status.bodies.map((body) => readBody(body, namespace, reader)));
  const targets = joinTargets(
    bodies.flatMap((body) => (body.status === 'fulfilled' ? body.value.targets : [failed(body.reason)])),
  );
  const mode = bodies.find((body) => body.status === 'fulfilled')?.value.mode;
  return { opened: { targets, mode, status }, intact: bodies.every((body) => body.status === 'fulfilled') };
}

function statusIn(report: KubeObject): ReportStatus {
  const where = `PlanReport ${report.metadata.namespace}/${report.metadata.name}`;
  const version = getIn(report, ['status', 'formatVersion']);
  if (version === undefined) {
    throw new KplanError('report-pending', `${where} holds no plan yet`, { hint: 'Try again in a moment.' });
  }
  if (Number(version) > REPORT_FORMAT) {
    const message = `${where} is in format ${Number(version)}, and this kplan reads up to ${REPORT_FORMAT}`;
    throw new KplanError('report-too-new', message, { hint: "Upgrade kplan to the controller's version." });
  }
  const status = checked(reportStatusSchema, report.status ?? {}, { code: 'report-damaged', where });
  if (status.bodies.length === 0) {
    throw new KplanError('report-damaged', `${where} lists no body`, { hint: REWRITE_HINT });
  }
  return status;
}

async function readBody({ name, kind, parts }: Body, namespace: string, reader: ReportReader): Promise<Plan> {
  const source = `the stored plan of ${name}`;
  const pieces = parts.map(async (part, index) => {
    const which = `part ${index + 1} of ${parts.length} of ${source} (${kind} ${namespace}/${part.name})`;
    const object = await reader.get(PART_TYPES[kind], { namespace, name: part.name }).catch((cause: unknown) => {
      if (!hasCode(cause, 'forbidden')) throw cause;
      const why = kind === 'Secret' ? 'The profile reads a Secret, so its plan is kept in Secrets. ' : '';
      throw new KplanError('forbidden', `no permission to read ${which}`, {
        hint: `${why}Ask for the right to get ${kind}s in ${namespace}.`,
        cause,
      });
    });
    if (!object) throw new KplanError('report-part-missing', `${which} is missing`, { hint: REWRITE_HINT });
    const bytes = bytesAt(object, PART_KEY);
    if (bytes && digestOf(bytes) === part.digest) return bytes;
    throw new KplanError('report-part-damaged', `${which} is damaged: it does not match its digest`, {
      hint: REWRITE_HINT,
    });
  });
  return parsePlan(gunzip(Buffer.concat(await Promise.all(pieces)), source).toString(), source);
}
