import type { Discovery, ResourceType } from '../../cluster/cluster.js';
import { allReads } from '../../cluster/forbidden.js';
import { isOn, parseBoolean, usageError, valueOf, type Arguments } from '../../flags/flags.js';
import type { Decision, Intent, Step } from '../../intent/step.js';
import type { Session } from '../../intent/tool.js';
import type { Manifest } from '../../objects/manifests.js';
import type { KubeObject } from '../../objects/object.js';
import { baseStep, deletion, observe, refusing, type InputObject } from './observe.js';
import { typesNamed } from './resource-names.js';

/** For objects that are named on the command line, or picked there by a selector. */
export async function deleteByNameIntent(args: Arguments, session: Session): Promise<Intent> {
  const discovery = await session.cluster.discover();
  if (selects(args)) return { steps: await selected(args, discovery, session) };
  return deleteIntent(named(args, discovery), args, session);
}

export async function deleteIntent(manifests: readonly Manifest[], args: Arguments, session: Session): Promise<Intent> {
  const steps = (await observe(manifests, session)).flatMap((item): Step[] => {
    const step = deleteStep(item, args);
    const decideOver = (live: KubeObject | null): Decision => ({
      write: deleteStep({ ...item, live }, args)?.write ?? { mechanism: 'none' },
    });
    return step ? [{ ...step, decideOver }] : [];
  });
  return { steps };
}

/** Undefined for an object that kubectl passes over. */
export function deleteStep(item: InputObject, args: Arguments): Step | undefined {
  const gone = { ...baseStep(item, 'kubectl'), desired: null, submitted: null };
  if (item.refusal) return gone;
  if (item.live) return deletion(item.live, item.type, item.source);
  const ignoresAbsence = parseBoolean(valueOf(args, 'ignore-not-found')) ?? selects(args);
  if (ignoresAbsence) return undefined;
  return refusing(gone, 'not-found', 'it does not exist', 'Add --ignore-not-found.');
}

function selects(args: Arguments): boolean {
  return isOn(args, 'all') || !!valueOf(args, 'selector') || !!valueOf(args, 'field-selector');
}

function typesIn(list: string, discovery: Discovery): ResourceType[] {
  return list.split(',').flatMap((word) => {
    const types = typesNamed(word, discovery);
    if (types.length > 0) return types;
    throw usageError(
      `the cluster has no resource type ${JSON.stringify(word)}`,
      'List them with: kubectl api-resources',
    );
  });
}

/** `TYPE NAME…` or `TYPE/NAME…`. */
function named({ positionals }: Arguments, discovery: Discovery): Manifest[] {
  const [first = '', ...names] = positionals;
  const pairs = first.includes('/') ? positionals.map((word) => word.split('/')) : names.map((name) => [first, name]);
  const isTypeAndName = (pair: readonly string[]): boolean =>
    pair.length === 2 && pair[1] !== '' && !pair.some((word) => word.includes('/'));
  if (pairs.length === 0 || !pairs.every(isTypeAndName)) {
    throw usageError(
      'kubectl delete needs objects',
      'Give -f, -k, TYPE NAME, TYPE/NAME, or TYPE with --selector or --all.',
    );
  }
  return pairs.flatMap(([list = '', name = '']) =>
    typesIn(list, discovery).map(({ apiVersion, kind }) => ({
      object: { apiVersion, kind, metadata: { name } },
      source: 'the command line',
    })),
  );
}

async function selected(args: Arguments, discovery: Discovery, { cluster }: Session): Promise<Step[]> {
  const [list, ...names] = args.positionals;
  if (!list || names.length > 0) throw usageError('with --all or a selector, kubectl delete takes a type and no names');
  const query = {
    namespace: isOn(args, 'all-namespaces') ? undefined : cluster.namespace,
    labelSelector: valueOf(args, 'selector'),
    fieldSelector: valueOf(args, 'field-selector'),
  };
  const found = typesIn(list, discovery).map(async (type) =>
    (await cluster.list(type, query)).map((live) => deletion(live, type, 'the command line')),
  );
  return (await allReads(found)).flat();
}
