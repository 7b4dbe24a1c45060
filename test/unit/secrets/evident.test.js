// Secrets that say what they are. In each row, `§` stands for the secret, and must be all that is masked.
import { expect, test } from 'vitest';
import { configMap, deployment } from '../../support/objects.js';
import { planSources } from '../../support/sources.js';

const SECRET = 'Zq7kP2xw9LmT4vb8Rn3c';
const custom = (spec) => ({ apiVersion: 'a.test/v1', kind: 'Widget', metadata: { name: 'w' }, spec });
const boundary = (word, type) => `-----${word} ${type}-----`;
const pem = (type, body, newline = '\n') => [boundary('BEGIN', type), body, boundary('END', type)].join(newline);
const login = (scheme, user, rest) => `${scheme}://${user}:§@${rest}`;
const at = (host, path) => `https://${host}/${path}`;

async function shown(object, secret = SECRET) {
  const filled = JSON.parse(JSON.stringify(object).replaceAll('§', () => JSON.stringify(secret).slice(1, -1)));
  const { changes } = await planSources([], [filled]);
  return JSON.parse(JSON.stringify(changes[0].after).replaceAll('(sensitive)', '§'));
}

const TEXTS = {
  'a private key': pem('PRIVATE KEY', '§'),
  'an RSA key in YAML': `tls:\n  pem: |\n    ${pem('RSA PRIVATE KEY', '§', '\n    ')}\n  port: 1\n`,
  'a key in JSON': JSON.stringify({ pem: pem('OPENSSH PRIVATE KEY', '§') }),
  'a URL': login('postgres', 'app', 'db:5432/app?sslmode=require'),
  'a URL with no user': login('redis', '', 'cache:6379/0'),
  'two URLs': `${login('amqp', 'a', 'one')},${login('amqp', 'b', 'two')}`,
  'a token as the user': 'https://§@git.example/a/b.git',
  'a query': 'jdbc:postgresql://db/app?user=app&password=§&ssl=true',
  'a connection string': 'Server=db;User Id=app;Password=§;Encrypt=true',
  'a spaced connection string': 'Server=db; Pwd=§; Encrypt=true',
  'an account key': 'AccountName=shop;AccountKey=§;EndpointSuffix=example',
  "libpq's string": 'host=db user=app password=§ dbname=app',
  "Go's MySQL string": 'app:§@tcp(db:3306)/app',
  'a flag': 'serve --password=§ --port=1',
  'a flag and its value': 'serve --db-password § --port 1',
  'a quoted flag': 'serve --token="§" \\\n  --port=1\n',
  'a property flag': '-Xmx1g -Ddb.password=§ -Dport=1',
  'a variable for a command': 'PGPASSWORD=§ psql -h db',
  "mysql's flag": 'mysql -u root -p§ shop',
  "curl's login": 'curl -s -u me:§ https://api.example',
  'a header': 'curl -H "Authorization: §" https://api.example',
  'a bearer token': 'proxy_set_header X-Auth "Bearer §";',
  SQL: "CREATE USER app WITH PASSWORD '§';\nCREATE USER b IDENTIFIED BY '§';",
  YAML: 'db:\n  host: db\n  password: § # rotated yearly\n  port: 1\n',
  'quoted YAML': `db:\n  password: "§"\n  apiKey: '§'\n`,
  'a YAML list item': 'users:\n- password: §\n  name: a\n- name: b\n',
  'a block scalar': 'password: |-\n  §\nport: 1\n',
  'a list of tokens': 'apiKeys:\n- §\n- "§"\nport: 1\n',
  'flow YAML': 'db: {user: app, password: §, port: 1}\ntokens: [§, "§"]\n',
  'a name and a value': 'env:\n- name: DB_PASSWORD\n  value: §\n- name: PORT\n  value: "1"\n',
  'a name and a value in JSON': '[{"name":"DB_PASSWORD","value":"§"},{"name":"A","value":"b"}]',
  JSON: '{\n  "user": "app",\n  "client_secret": "§",\n  "port": 1\n}',
  'JSON in JSON': JSON.stringify({ config: JSON.stringify({ password: '§', port: 1 }) }),
  'YAML in JSON': JSON.stringify({ config: 'db:\n  password: §\n  port: 1\n' }),
  INI: '[db]\r\nuser = app\r\npassword = §\r\n; password = §\r\n',
  TOML: '[db]\nsecret_key = "§" # new\n',
  properties: 'spring.datasource.password=§\nserver.port=1\nkeystore.password:§\n',
  'an env file': 'export API_TOKEN=§\nSESSION_SECRET="§"\nPORT=1\n',
  XML: '<db user="app" password="§"><password>§</password></db>',
  "Redis's config": 'port 6379\nrequirepass §\nmasterauth §\n',
  Alertmanager: [
    'global:\n  slack_api_url: §\n  smtp_auth_password: §',
    `receivers:\n- slack_configs:\n  - api_url: ${at('hooks.slack.com', 'services/§')}\n    channel: ops`,
    '  pagerduty_configs:\n  - routing_key: §\n    service_key: §\n  opsgenie_configs:\n  - api_key: §',
    `  telegram_configs:\n  - bot_token: §\n  discord_configs:\n  - webhook_url: §\n`,
  ].join('\n'),
  "Discord's webhook": `url: ${at('discord.com', 'api/webhooks/§')}`,
  "Teams' webhook": at('corp.webhook.office.com', 'webhookb2/§'),
  "Mattermost's webhook": at('chat.example', 'hooks/§'),
  'a Secret in a file':
    'kind: Secret\nmetadata:\n  name: a\nstringData:\n  k: §\n---\nkind: ConfigMap\ndata:\n  k: v\n',
};

test.each(Object.entries(TEXTS))('%s', async (_, text) => {
  const object = configMap('c', { file: text });
  expect(await shown(object)).toEqual(object);
});

test.each([
  'DB_PASSWORD=§\nPORT=1\n',
  'db.password = §\nport = 1\n',
  'password: §\nport: 1\n',
  "password: '§'\n",
  login('mysql', 'root', 'db/app'),
])('a password with punctuation is masked whole in %j', async (text) => {
  const object = configMap('c', { file: text });
  for (const secret of ['p@ss/w0rd:1', 'a;b&c,d!', 'x#y$z%41', '$ecr3t(1)', 'Zm9v+/8=']) {
    expect(await shown(object, secret)).toEqual(object);
  }
});

test.each([
  ["a ConfigMap's keys", configMap('c', { DB_PASSWORD: '§', 'api-token': '§', userPassword: '§', DB_HOST: 'db' })],
  ['annotations', configMap('c', {}, { annotations: { 'example.com/api-key': '§', note: 'x' } })],
  ['a custom resource', custom({ auth: { password: '§', user: 'app' }, receivers: [{ routingKey: '§' }] })],
  ['nested forms', custom({ token: { value: '§' }, apiKeys: ['§'], passwords: { ann: '§' } })],
  ['parameters', custom({ parameters: [{ name: 'db.password', value: '§' }] })],
  [
    'a container',
    deployment('web', {
      container: {
        command: ['serve', '--password', '§', '--port', '1'],
        args: ['--client-secret=§', '--token-file=/run/token'],
        env: ['SESSION_SECRET', 'NEXTAUTH_SECRET', 'APP_SECRET', 'SECRET_KEY'].map((name) => ({ name, value: '§' })),
        livenessProbe: { httpGet: { httpHeaders: [{ name: 'Authorization', value: '§' }] } },
      },
    }),
  ],
])('%s', async (_, object) => {
  expect(await shown(object)).toEqual(object);
  expect(await shown(object, 'hunter')).toEqual(object);
});

test('a secret is masked inside base64, and where it is copied to under an innocent key', async () => {
  const packed = (text) => Buffer.from(text).toString('base64');
  const object = custom({ key: packed(pem('EC PRIVATE KEY', SECRET)), other: packed('nothing to see here') });
  expect((await shown(object)).spec).toEqual({ key: '§', other: object.spec.other });
  const copied = configMap('c', { url: login('db', 'app', 'host'), note: 'it is §' });
  expect(await shown(copied)).toEqual(copied);
});

test('references, variables and ordinary settings stay readable', async () => {
  const data = {
    yaml: [
      'secretName: shop-tls\nexistingSecret: db\npasswordFile: /run/secrets/db\ntlsSecret: tls\nmax_tokens: 4096',
      'password: ${DB_PASSWORD}\ntoken: {{ .Token }}\nclientSecret: $oidc.clientSecret\napi_key: $__file{/etc/key}',
      'bearer_token_file: /var/run/token\nprivate_key: /etc/tls/tls.key\nauthorization:\n  type: Bearer\nsecret: ""',
      'credentials:\n  name: cloud\n  key: json\ntoken_url: https://login.example/token\nuse_password: true\n',
    ].join('\n'),
    script: [
      'export REDIS_PASSWORD="$(cat $FILE)"\nPASSWORD=$(< /run/pw)\n[[ $PASSWORD == "" ]] && echo "no password given"',
      'redis-cli -a "$REDIS_PASSWORD" ping\nmysql -u root -p"${ROOT}"\nmkdir -p /data\ntoken = read_token()\n',
    ].join('\n'),
    urls: `https://host:8443/a@b ssh://git@git.example:22/a ${login('db', 'app', 'db').replace('§', '$(PASSWORD)')}`,
    certificate: pem('CERTIFICATE', SECRET),
    TLS_SECRET: 'shop-tls',
    PWD: '/srv/app',
  };
  const objects = [
    configMap('c', data, { annotations: { 'nginx.ingress.kubernetes.io/auth-secret': 'basic' } }),
    custom({
      bearerTokenSecret: { name: 'prom', key: 'token' },
      password: { valueFrom: { secretKeyRef: { name: 'db', key: 'password' } } },
      data: [{ secretKey: 'password', remoteRef: { key: 'prod/db' } }],
      secrets: ['etcd-certs'],
      credentialsSecret: 'cloud',
      selector: { token: 'blue' },
    }),
    deployment('web', {
      container: {
        image: 'vault-token:1.2',
        args: ['--tls-secret=default/shop-tls', '--use-token', 'serve', '--token', '--verbose', '--secret-name', 'x'],
        env: [{ name: 'DB_PASSWORD', value: '$(OTHER)' }],
      },
    }),
  ];
  for (const object of objects) expect(await shown(object)).toEqual(object);
});

test('long, repetitive text overflows no stack', async () => {
  const pieces = ['password=$(', 'password: "', '://a:', 'token: [', 'curl ', '://hook', '\\', 'A', '%25', ' '];
  const data = Object.fromEntries(pieces.map((piece, index) => [`k${index}`, `key ${piece.repeat(30_000)}`]));
  const { changes } = await planSources([], [configMap('c', data)], { intent: { secrets: [SECRET] } });
  expect(Object.keys(changes[0].after.data)).toEqual(Object.keys(data));
});
