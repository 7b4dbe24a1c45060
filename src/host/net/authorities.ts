import fs from 'node:fs';
import path from 'node:path';
import tls from 'node:tls';
import { systemCodeOf } from '../../objects/errors.js';
import type { Environment } from '../host.js';

const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const SYSTEM_FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/**
 * The authorities that a Go program such as kubectl trusts: those in one bundle, and in some folders. SSL_CERT_FILE and
 * SSL_CERT_DIR each replace their own half. Node's own list, and the keychain, count only while neither is set.
 */
export function systemAuthorities({ SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS }: Environment): string[] {
  const bundle = SSL_CERT_FILE || SYSTEM_BUNDLES.find((file) => fs.existsSync(file));
  const folders = SSL_CERT_DIR ? SSL_CERT_DIR.split(path.delimiter) : SYSTEM_FOLDERS;
  const inFolders = folders.flatMap((folder) =>
    orNone(() => fs.readdirSync(folder).map((name) => path.join(folder, name))),
  );
  const files = [bundle, NODE_EXTRA_CA_CERTS, ...inFolders].flatMap((file) => file || []);
  const found = files.flatMap((file) => orNone(() => fs.readFileSync(file, 'utf8').match(CERTIFICATE) ?? []));
  const builtIn = SSL_CERT_FILE || SSL_CERT_DIR ? [] : [...tls.rootCertificates, ...keychain()];
  // The same certificates are in the bundle, the folder and Node's list, in lines of different lengths.
  return [...new Map([...found, ...builtIn].map((pem) => [pem.replace(/\s/g, ''), pem])).values()];
}

/** macOS and Windows keep their authorities in no file. Node can read those stores from version 22.15. */
function keychain(): string[] {
  const { getCACertificates } = tls as { getCACertificates?: (store: 'system') => string[] };
  return process.platform === 'linux' ? [] : (getCACertificates?.('system') ?? []);
}

/** Go passes over what it cannot read. */
function orNone(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}

/** Whether a connection failed over the server's certificate. */
export function isUntrusted(error: unknown): boolean {
  return /CERT|SIGNATURE|ISSUER/.test(systemCodeOf(error) ?? '');
}
