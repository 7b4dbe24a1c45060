// What a setting's name and value say about whether it is a secret.

const PASSWORDS = 'pass(word|wd|phrase|code)?|pwd|(bind|root|admin|db)pw|psk|salt|htpasswd';
const KEYS =
  'api|access|private|secret|signing|encryption|license|licence|master|auth|ssh|tls|client|app|account|shared|session|' +
  'cookie|routing|service|integration|hmac|jwt|subscription';
const OTHERS = 'secret|token|credential|creds|authorization|masterauth|dsn|connectionstring|dockerconfigjson';
const HOOKS = 'webhookurl|slack(api)?url';
const SECRET_KEY = new RegExp(
  `(${PASSWORDS}|(${KEYS})key(id|base)?|${OTHERS}|${HOOKS})(s|data|value|hash|b64|base64|\\d*)$`,
);
const REFERENCE_KEY = /existing|^automount|pullsecrets?$|(by|com|proxy)pass$/;
const SWITCH_KEY = /^-*(use|create|enable|bypass)(?![a-z])[_-]?[A-Za-z][a-z]*$/;

function lettersOf(key: string): string {
  return key.toLowerCase().replace(/[^a-z\d]/g, '');
}

/** Whether a key such as `adminPassword` or `API_TOKEN` says that its value is secret. */
export function isSecretKey(key: string): boolean {
  const letters = lettersOf(key);
  const isNamedSo = SECRET_KEY.test(letters) || /[_.-]pw$/i.test(key);
  return isNamedSo && !REFERENCE_KEY.test(letters) && !SWITCH_KEY.test(key);
}

/** No Secret object is called for by these: they hold the secret itself. */
const ALWAYS_A_VALUE =
  /(client|session|jwt|cookie|signing|shared|hmac|consumer|encryption|nextauth|access|token_|key_|api_?)_?secret$/;
const OBJECT_NAME = /^([a-z][a-z\d-]*\/)?[a-z]+\d{0,2}([.-]+([a-z]+\d{0,2}[a-z]*|\d{1,4}))*$/;
const SECRET_ENTRY_NAME = /^([a-z]+[._-]?)?(password|token|key|secret|username|url|crt|pem|json|yaml|id)$/i;

/**
 * Whether a setting such as `tlsSecret: shop-tls` names a Secret, or a key in one. Fields and annotations that end so
 * nearly always do. A variable such as `AUTH_SECRET` does only if its value reads like an object's name.
 */
export function namesSecret(key: string, value: string, names?: ReadonlySet<string>): boolean {
  if (/[sS]ecretKey$/.test(key)) return SECRET_ENTRY_NAME.test(value.replace(/^.*[._-](?=.)/, ''));
  const snakeCase = key.toLowerCase().replaceAll('-', '_');
  if (!/secrets?$/.test(snakeCase)) return false;
  if (names?.has(value)) return true;
  if (ALWAYS_A_VALUE.test(snakeCase) || !OBJECT_NAME.test(value)) return false;
  const isField = /([a-z]Secret|[a-z]-secret)s?$|^secrets$/.test(key);
  return isField || value.includes('-');
}

/** Values that stand for a secret kept elsewhere, or that switch something. */
const PLACEHOLDERS = [
  /^(true|false|yes|no|on|off|null|nil|none|enabled|disabled|required|optional|~|\{\}|\[\]|\*+|-)?$/i,
  // Variables, commands and templates.
  /^(\$[({]|\{\{|\{%|%[({]|`|\$__\w+\{)/,
  /^\$([A-Z_][A-Z\d_]*|[a-z_]+|\d|[A-Za-z][\w-]*([.:][A-Za-z][\w-]*)+)$/,
  /^(<[A-Za-z][\w :#/.-]*>|__\w+__|%[a-z]|![A-Za-z]+ \S+)$/,
  // Calls, in a script.
  /^[a-z_]{2,}(\.[A-Za-z_]+)*[([](["'].*|[a-z_]*[)\]])$/,
  // Paths, and references into a store of secrets.
  /^(\.{0,2}|~)\/[a-z]{3,}(\/[\w.${}-]+)*\/?$/,
  /^(vault:|env:|file:|secret:|op:\/\/|ref\+|arn:aws|os\.environ|process\.env|projects\/)/,
];

/** Whether a setting holds a secret itself, rather than naming one or counting them. `names` are those of known objects. */
export function isSecretSetting(key: string, value: string, names?: ReadonlySet<string>): boolean {
  if (!isSecretKey(key) || isPlaceholder(value)) return false;
  const isCount = /(tokens?|secrets)$/i.test(key) && /^\d{1,6}$/.test(value);
  return !isCount && !namesSecret(key, value.trim(), names);
}

export function isPlaceholder(value: string): boolean {
  const bare = value.trim().replace(/^(Bearer|Basic) /, '');
  return PLACEHOLDERS.some((pattern) => pattern.test(bare));
}
