// What the benchmarks deploy.
import { randomBytes } from 'node:crypto';
import { configMap, deployment, secret, service } from '../test/support/objects.js';
import { definition } from '../test/support/widgets.js';

export const RESOURCES = { Deployment: 'deployments', Service: 'services', ConfigMap: 'configmaps' };

/** Deployments, Services and ConfigMaps in equal parts. In version 2, one in twenty differs. */
export function objects(count, version) {
  return Array.from({ length: count }, (_, index) => {
    const name = `item-${index}`;
    const v = index % 20 === 0 ? version : 1;
    const container = { image: `registry.example/app:${v}`, resources: { requests: { cpu: '100m', memory: '64Mi' } } };
    if (index % 3 === 0) return deployment(name, { container });
    return index % 3 === 1
      ? service(name, { ports: [{ name: 'http', port: 80, targetPort: 8000 + v }] })
      : configMap(name, { settings: `version = ${v}\n` });
  });
}

/** Ten definitions, about 4.5 MB of YAML in all, mostly descriptions, as real ones are. Each changes in version 2. */
export function definitions(version) {
  const prose = (at) =>
    `Field ${at} sets how the operator treats this part of the workload.\nLeave it out to take the default of the cluster.`;
  const fields = (depth, at) =>
    Object.fromEntries(
      Array.from({ length: depth === 0 ? 13 : 10 }, (_, index) => [
        `field${index}`,
        depth === 0
          ? {
              type: 'string',
              description: prose(`${at}.${index}`) + (index === 0 && at.endsWith('0') ? ` Since ${version}.` : ''),
            }
          : { type: 'object', description: prose(at), properties: fields(depth - 1, `${at}.${index}`) },
      ]),
    );
  return Array.from({ length: 10 }, (_, index) => definition(`group${index}.bench.test`, fields(2, 'spec')));
}

/** Secrets with a password, a token and a private key, all new on each call. With every tenth, a ConfigMap copies one. */
export function secrets(count) {
  const random = (bytes) => randomBytes(bytes).toString('base64');
  const boundary = (word) => `-----${word} PRIVATE KEY-----\n`;
  return Array.from({ length: count }, (_, index) => {
    const name = `item-${index}`;
    const password = random(18);
    const key = boundary('BEGIN') + random(1200).replace(/.{64}/g, '$&\n') + boundary('END');
    const copy = configMap(name, { 'app.ini': `[db]\nhost = db-${index}\nlogin = app/${password}\n` });
    return [secret(name, { password, token: random(30), 'tls.key': key }), ...(index % 10 === 0 ? [copy] : [])];
  }).flat();
}
