// Secrets that say what they are, whatever text they stand in.
import { isPlaceholder } from './keys.js';
import { secretSettingsIn } from './settings.js';
import { merged, secretGroups, textOf, type Span } from './span.js';

interface Shape {
  /** Rules most texts out quickly. */
  readonly sign: RegExp;
  /** Its group `secret` is what is masked. */
  readonly pattern: RegExp;
}

const shape = (sign: RegExp, ...parts: readonly string[]): Shape => ({
  sign,
  pattern: new RegExp(parts.join(''), 'dg'),
});
const IN_URL = String.raw`[^\s"'<>\\]`;
const OPAQUE = String.raw`(?=[\w-]{0,100}\d)(?:\w{16,}[\w-]*|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})`;

const PRIVATE_KEY = shape(
  /PRIVATE KEY/,
  String.raw`-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\+[nr])*`,
  String.raw`(?<secret>(?:[\w+/=:,.\s\\#"']|-(?!----))*(?<!\\)[\w+/=])`,
);

const LOGINS = [
  // A password may hold a slash or an @; a port is followed by a path.
  shape(
    /@/,
    String.raw`:\/\/[^\s:/"']{0,200}:(?!\d{1,5}(?:[/?#,]|\s))(?<secret>(?:(?!:\/\/)[^\s"]){1,500})@(?=[\w[$({<-])`,
  ),
  shape(/@/, String.raw`:\/\/(?<secret>${OPAQUE})@`),
  // Go's MySQL driver, and Oracle's.
  shape(/@(tcp|unix)\(/, String.raw`(?<![\w.-])[\w.-]{1,100}:(?<secret>[^\s"']{1,500})@(?:tcp|unix)\(`),
  shape(/jdbc:oracle/, String.raw`jdbc:oracle:\w+:\w+\/(?<secret>[^\s@]{1,500})@`),
  shape(/curl /, String.raw`curl [^\n]{0,500}?(?:-u|--user)[ =]["']?[^\s:]{1,100}:(?<secret>[^\s"']{1,500})`),
  shape(/mysql|maria/, String.raw`\b(?:mysql|mariadb)[\w-]* (?:[^\n|;&]{0,300}? )?-p["']?(?<secret>[^\s"']{1,500})`),
  shape(/redis-cli/, String.raw`redis-cli (?:[^\n|;&]{0,300}? )?-a +["']?(?<secret>[^\s"']{1,500})`),
  shape(/IDENTIFIED/i, String.raw`(?:IDENTIFIED|identified) (?:\w+ \w+ )?(?:BY|by) '(?<secret>[^'\n]{1,500})'`),
  shape(/Bearer /, String.raw`\bBearer (?<secret>(?=[\w.~+/-]{0,100}\d)[\w.~+/-]{12,}=*)`),
];

const WEBHOOK_PATHS = [
  String.raw`hooks\.slack(?:-gov)?\.com\/\w+\/`,
  String.raw`\/services\/(?=T\w+\/B\w+\/)`,
  String.raw`discord(?:app)?\.com\/api\/(?:v\d+\/)?webhooks\/`,
  String.raw`\.office(?:365)?\.com\/webhook\w*\/`,
  String.raw`api\.telegram\.org\/bot`,
  String.raw`pagerduty\.com\/(?:integration|x-ere)\/`,
  String.raw`(?:hc-ping\.com|nosnch\.in)\/`,
];

/** Whoever has such a URL can post to the channel, or page someone. */
const WEBHOOKS = [
  shape(/:\/\//, `(?:${WEBHOOK_PATHS.join('|')})(?<secret>${IN_URL}+)`),
  shape(/hook/, String.raw`hook(?<=:\/\/${IN_URL}{1,200})${IN_URL}{0,200}?\/(?<secret>${OPAQUE})`),
  shape(/api_url/, String.raw`api_url["']?: *["']?\w+:\/\/${IN_URL}{1,200}?\/(?<secret>${OPAQUE})`),
  shape(/[?&](sig|key|code)/i, String.raw`[?&](?:sig|signature|X-Amz-Signature|key|code)=(?<secret>[\w%+/=-]{16,})`),
];

/** Tokens whose issuers mark them with a prefix. */
const TOKENS = [
  String.raw`gh[pousr]_[A-Za-z\d]{30,}`,
  String.raw`github_pat_\w{40,}`,
  String.raw`glpat-[\w-]{20,}`,
  String.raw`xox[abeprs]-[A-Za-z\d-]{20,}`,
  String.raw`[sr]k_live_[A-Za-z\d]{20,}`,
  String.raw`hvs\.[\w-]{24,}`,
  String.raw`AGE-SECRET-KEY-1[A-Z\d]{50,}`,
  String.raw`eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}`,
];
const TOKEN = shape(
  /gh._|_pat_|glpat-|xox|k_live|hvs\.|AGE-|eyJ/,
  String.raw`(?<![\w-])(?<secret>${TOKENS.join('|')})`,
);

const SHAPES = [PRIVATE_KEY, ...LOGINS, ...WEBHOOKS, TOKEN];
const SHORTEST_SHAPE = 8;

/** Private keys, logins, webhook URLs and tokens: those that need no key to give them away. */
export function shapedSecretsIn(text: string): Span[] {
  if (text.length < SHORTEST_SHAPE) return [];
  return SHAPES.filter(({ sign }) => sign.test(text))
    .flatMap(({ pattern }) => secretGroups(text, pattern))
    .filter((span) => !isPlaceholder(textOf(text, span)));
}

/** The values of a Secret that is written out as YAML inside a text, as Sveltos's policies are. */
function manifestSecretsIn(text: string): Span[] {
  if (!text.includes('kind: Secret')) return [];
  const found: Span[] = [];
  let offset = 0;
  for (const document of text.split(/^(?=---)/m)) {
    for (const { start, end } of secretValuesIn(document)) found.push({ start: offset + start, end: offset + end });
    offset += document.length;
  }
  return found.filter((span) => !isPlaceholder(textOf(text, span)));
}

/** Its group is the indented lines under `data` or `stringData`. */
const DATA_BLOCK = /^(?:data|stringData):[ \t]*\r?\n((?:[ \t].*\r?\n?|\r?\n)*)/dgm;
/** A key and its value, which goes on over any lines that are indented further. */
const DATA_ENTRY = /^([ \t]+)[^\s:]+: +(?<secret>\S.*(?:\r?\n\1[ \t].*)*)/dgm;

function secretValuesIn(document: string): Span[] {
  if (!/^kind: Secret\s*$/m.test(document)) return [];
  return [...document.matchAll(DATA_BLOCK)].flatMap(({ 1: lines = '', indices }) => {
    const offset = indices?.[1]?.[0] ?? 0;
    return secretGroups(lines, DATA_ENTRY).map(({ start, end }) => ({ start: offset + start, end: offset + end }));
  });
}

/** In order, and without overlaps. `names` are those of known objects, which a setting may refer to. */
export function evidentSecretsIn(text: string, names?: ReadonlySet<string>): Span[] {
  return merged([...shapedSecretsIn(text), ...secretSettingsIn(text, names), ...manifestSecretsIn(text)]);
}
