// Self-signed certificates for servers and clients on loopback. Node can sign but not write X.509, so this does.
import { generateKeyPairSync, randomBytes, sign } from 'node:crypto';

function der(tag, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const size = body.length;
  const long = size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  const length = size < 0x80 ? [size] : long;
  return Buffer.concat([Buffer.from([tag, ...length]), body]);
}

const sequence = (...parts) => der(0x30, ...parts);
const oid = (hex) => der(0x06, Buffer.from(hex, 'hex'));
const attribute = (type, text) => der(0x31, sequence(oid(type), der(0x0c, text)));
const extension = (type, value) => sequence(oid(type), der(0x04, value));
const utcTime = (ms) => der(0x17, `${new Date(ms).toISOString().replace(/\D/g, '').slice(2, 14)}Z`);

const [COMMON_NAME, ORGANIZATION, ALTERNATIVE_NAMES, BASIC_CONSTRAINTS] = ['550403', '55040a', '551d11', '551d13'];
const ECDSA_SHA256 = sequence(oid('2a8648ce3d040302'));
const DAY_MS = 86_400_000;

/**
 * `{ cert, key }` in PEM. It is its own authority unless an `issuer`, made by this function, is given.
 * To Kubernetes, `name` is a client's user and `group` its group. `hosts` are DNS names or IPv4 addresses.
 */
export function certificate({ name = 'test', group = 'test', hosts = ['127.0.0.1'], issuer } = {}) {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const subject = sequence(attribute(ORGANIZATION, group), attribute(COMMON_NAME, name));
  const names = hosts.map((host) => (/^[\d.]+$/.test(host) ? der(0x87, host.split('.').map(Number)) : der(0x82, host)));
  const extensions = [
    extension(ALTERNATIVE_NAMES, sequence(...names)),
    extension(BASIC_CONSTRAINTS, issuer ? sequence() : sequence(der(0x01, [0xff]))),
  ];
  const signed = sequence(
    der(0xa0, der(0x02, [2])),
    der(0x02, [1], randomBytes(8)),
    ECDSA_SHA256,
    issuer?.subject ?? subject,
    sequence(utcTime(Date.now() - DAY_MS), utcTime(Date.now() + DAY_MS)),
    subject,
    publicKey.export({ type: 'spki', format: 'der' }),
    der(0xa3, sequence(...extensions)),
  );
  const whole = sequence(signed, ECDSA_SHA256, der(0x03, [0], sign('sha256', signed, issuer?.key ?? privateKey)));
  const lines = whole.toString('base64').replace(/.{1,64}/g, '$&\n');
  const cert = `-----BEGIN CERTIFICATE-----\n${lines}-----END CERTIFICATE-----\n`;
  return { cert, key: privateKey.export({ type: 'pkcs8', format: 'pem' }), subject };
}

export const base64 = (text) => Buffer.from(text).toString('base64');
