import fs from 'node:fs';
import path from 'node:path';
import { gunzip, isGzip } from '../../../objects/gzip.js';
import { fromBase64 } from '../../../objects/text.js';
import { leavesOf } from '../../../secrets/leaves.js';
import type { ReleaseRecord } from '../record.js';
import { actionsIn } from './template-text.js';

/** What a chart's templates may do. Each is true where that cannot be ruled out. */
export interface ChartTraits {
  readonly isRandom: boolean;
  readonly readsClock: boolean;
  readonly looksUp: boolean;
  readonly readsCapabilities: boolean;
  readonly readsRevision: boolean;
  /** Namespaces named outright in a `lookup` of Secrets. */
  readonly secretNamespaces: readonly string[];
  /** Some subchart may have a `crds/` folder. */
  readonly hasSubcharts: boolean;
}

const RANDOM =
  /(?<![.$\w])(rand[A-Z]\w*|uuidv4|gen(CA|PrivateKey|SelfSignedCert|SignedCert)\w*|htpasswd|bcrypt|encryptAES|shuffle|keys|values)\b/;

/** `location` is where the chart is on disk, if it may be. */
export function chartTraits(record: ReleaseRecord, location?: string): ChartTraits {
  const hasSubcharts = record.chart.hasDependencies || /^# Source: [^/\n]+\/charts\//m.test(record.manifest);
  // A record that was pieced together around `helm template` has no templates either.
  const isWhole = !hasSubcharts && record.chart.templates.length > 0;
  const subcharts = isWhole ? [] : textsUnder(location);
  // Values and files can be templates too, through `tpl`.
  const texts = [...record.chart.templates, ...record.chart.files.filter(({ name }) => !name.startsWith('crds/'))]
    .map(({ data }) => fromBase64(data))
    .concat(
      leavesOf([record.values, record.chart.defaults]).map(({ text }) => text),
      subcharts ?? [],
    );
  const actions = texts.flatMap(actionsIn).join('\n');
  const may = (pattern: RegExp): boolean => !subcharts || pattern.test(actions);
  return {
    isRandom: may(RANDOM),
    readsClock: may(/(?<![.$\w])(now|ago)\b/),
    looksUp: may(/\blookup\b/),
    readsCapabilities: may(/Capabilities\.APIVersions/),
    readsRevision: may(/Release\.Revision/),
    secretNamespaces: [...actions.matchAll(/\blookup\s+"v1"\s+"Secret"\s+"([a-z\d-]+)"/g)].map(
      ([, namespace = '']) => namespace,
    ),
    hasSubcharts,
  };
}

/** The text of a local chart, archives included; undefined for one that helm downloads. */
function textsUnder(location: string | undefined, depth = 0): string[] | undefined {
  if (location === undefined) return undefined;
  const stats = fs.statSync(location, { throwIfNoEntry: false });
  if (!stats || depth > 20) return undefined;
  if (stats.isDirectory()) {
    const parts = fs
      .readdirSync(location)
      .filter((name) => name !== 'crds' && name !== '.git')
      .map((name) => textsUnder(path.join(location, name), depth + 1));
    return parts.includes(undefined) ? undefined : parts.flatMap((texts) => texts ?? []);
  }
  const bytes = stats.isFile() ? fs.readFileSync(location) : Buffer.alloc(0);
  if (!isGzip(bytes)) return [bytes.toString()];
  // A tar archive holds its files as they are, unless they are archives in turn.
  const archive = gunzip(bytes, location).toString();
  return /\/charts\/[^/\0]+\.tgz\0/.test(archive) ? undefined : [archive];
}
