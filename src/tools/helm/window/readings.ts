// What the window passes on to the cluster. Each read is made once, so every render sees the same, and is kept.
import type { Cluster, RawAnswer, RawRead } from '../../../cluster/cluster.js';
import { once } from '../../../objects/grouping.js';
import { isObject, listAt, own, type Json } from '../../../objects/json.js';
import { parseJson } from '../../../objects/json-text.js';
import type { KubeObject } from '../../../objects/object.js';
import { travellingSecretsOf } from '../../../secrets/contents.js';
import { RECORD_TYPE } from '../record.js';
import { found } from './answers.js';

export interface Reading {
  readonly read: RawRead;
  readonly answer: RawAnswer;
}

export interface Readings {
  read(read: RawRead): Promise<RawAnswer>;
  /** Those that have been answered so far. */
  made(): Reading[];
}

/** `held` gives an object that the plan has read for its own sake. */
export function readingsOf(cluster: Cluster, held: (read: RawRead) => Promise<KubeObject | undefined>): Readings {
  const answers = new Map<string, Promise<RawAnswer>>();
  const made: Reading[] = [];
  const ask = async (read: RawRead): Promise<RawAnswer> => {
    const object = await held(read);
    const answer = object ? found(object) : await cluster.readRaw(read);
    made.push({ read, answer });
    return answer;
  };
  return {
    read: (read) => once(answers, JSON.stringify(read), () => ask(read)),
    made: () => [...made],
  };
}

/** The values of the Secrets that were read. Helm's own records are large, and hold nothing that a chart would copy. */
export function secretsRead(readings: readonly Reading[]): string[] {
  const isOfSecrets = ({ read, answer }: Reading): boolean =>
    read.about === 'objects' && read.apiVersion === 'v1' && read.resource === 'secrets' && answer.code === 200;
  const isChartInput = (secret: Json): secret is KubeObject => isObject(secret) && own(secret, 'type') !== RECORD_TYPE;
  return readings
    .filter(isOfSecrets)
    .map(({ answer }) => parseJson(answer.text))
    .flatMap((body) => [body, ...listAt(body, 'items')])
    .filter(isChartInput)
    .flatMap(travellingSecretsOf);
}
