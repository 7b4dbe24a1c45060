// Objects and files that SOPS has encrypted.
import path from 'node:path';
import { checkHost } from '../../../gitops/hosts.js';
import type { Environment } from '../../../host/host.js';
import { runProgram } from '../../../host/programs.js';
import { withTempFolder, writePrivate } from '../../../host/temporary.js';
import { counterpartValue } from '../../../objects/counterpart.js';
import { KplanError } from '../../../objects/errors.js';
import { entriesOf, getIn, omit, removeIn, setIn, type Place } from '../../../objects/json.js';
import { parseJson, stringifyJson } from '../../../objects/json-text.js';
import type { KubeObject } from '../../../objects/object.js';
import { toPointer } from '../../../objects/path.js';
import { foldStringData, isSecret } from '../../../objects/secret.js';
import { fromBase64, toBase64 } from '../../../objects/text.js';
import { leafKeysOf, noteLeaves } from '../../../secrets/ledger.js';
import type { Scope } from '../model/scope.js';
import { configType, idOf } from '../model/world.js';

const CIPHERTEXT = 'ENC[AES256_GCM,';

/** Stands in a Secret for a value that is new, and encrypted. */
export const UNDECRYPTED = 'kplan-undecrypted';

export function hasSopsField(object: KubeObject): boolean {
  return getIn(object, ['sops', 'mac']) !== undefined;
}

export function isEncryptedText(text: string): boolean {
  return text.includes(CIPHERTEXT);
}

/** Where an object holds ciphertext, as it is or in a Secret's base64. */
export function encryptedPlaces(object: KubeObject): Place[] {
  return hasSopsField(object) || isSecret(object) ? ciphertextPlaces(object) : [];
}

function isInBase64(object: KubeObject, [field]: Place): boolean {
  return isSecret(object) && field === 'data';
}

function ciphertextPlaces(object: KubeObject): Place[] {
  return leafKeysOf(omit(object, ['sops'])).filter((keys) => {
    const text = String(getIn(object, keys));
    return isEncryptedText(text) || (isInBase64(object, keys) && isEncryptedText(fromBase64(text)));
  });
}

export interface Undecrypted {
  readonly object: KubeObject;
  /** The values that the live object lacks. */
  readonly unknown: readonly string[];
}

/** With no key at hand, each encrypted value is taken to be the live one. So only keys are compared. */
export function withLiveValues(encrypted: KubeObject, live: KubeObject | null): Undecrypted {
  let object = foldStringData(omit(encrypted, ['sops']));
  const unknown: string[] = [];
  // SOPS keeps its own data in an env file's `sops_` lines, which a generator has turned into keys.
  for (const [key] of isSecret(object) ? entriesOf(object.data) : []) {
    if (key.startsWith('sops_')) object = removeIn(object, ['data', key]);
  }
  for (const keys of ciphertextPlaces(object)) {
    const stored = counterpartValue(object, keys, live);
    if (stored === undefined) unknown.push(toPointer(keys));
    const placeholder = isInBase64(object, keys) ? toBase64(UNDECRYPTED) : UNDECRYPTED;
    object = setIn(object, keys, stored ?? placeholder);
  }
  return { object, unknown };
}

/** Decrypts with the real sops, and notes what comes out as secret. */
export interface Decrypter {
  file(name: string, content: Buffer): Promise<Buffer>;
  object(encrypted: KubeObject): Promise<KubeObject>;
}

/** It has the age keys of the Kustomization's Secret, beside whatever keys the user has. */
export async function decrypterFor(
  kustomization: KubeObject,
  secretName: string | undefined,
  scope: Scope,
): Promise<Decrypter> {
  const { namespace } = kustomization.metadata;
  const secret = secretName
    ? await scope.home.cluster.get(configType('Secret'), { namespace, name: secretName })
    : null;
  const keys = entriesOf(secret?.data).flatMap(([key, value]) =>
    key.endsWith('.agekey') ? [fromBase64(String(value))] : [],
  );
  const env =
    keys.length > 0 ? { SOPS_AGE_KEY: [scope.host.env.SOPS_AGE_KEY, ...keys].filter(Boolean).join('\n') } : {};
  const file = async (name: string, content: Buffer): Promise<Buffer> => {
    const plain = await runSops({ name, content, env }, scope);
    // A file that is a Secret's value is masked as that. This is for what a patch or an env file brings.
    noteLeaves(scope.ledger, plainValuesOf(content.toString(), plain));
    return Buffer.from(plain);
  };
  return {
    file,
    async object(encrypted) {
      const places = encryptedPlaces(encrypted);
      if (!hasSopsField(encrypted)) {
        let object = encrypted;
        for (const place of places) {
          const content = Buffer.from(String(getIn(object, place)), 'base64');
          object = setIn(object, place, (await file(String(place.at(-1)), content)).toString('base64'));
        }
        return object;
      }
      // kustomize may have added plain labels, which sops would take for damaged ciphertext.
      const content = Buffer.from(stringifyJson(omit(encrypted, ['metadata'])));
      const plain = parseJson(await runSops({ name: `${idOf(encrypted)}.json`, content, env }, scope)) as KubeObject;
      const object = { ...plain, metadata: encrypted.metadata };
      if (!isSecret(object)) for (const place of places) noteLeaves(scope.ledger, getIn(object, place));
      return object;
    },
  };
}

/** The values of the lines that decryption has changed. */
function plainValuesOf(encrypted: string, plain: string): string[] {
  const before = new Set(encrypted.split('\n').map((line) => line.trim()));
  const changed = plain.split('\n').filter((line) => !before.has(line.trim()));
  return changed
    .map((line) => line.replace(/^\s*(- )?("?[\w.-]+"?\s*[:=]\s*)?["']?|["']?,?\s*$/g, ''))
    .filter((value) => /\w/.test(value));
}

interface Encrypted {
  readonly name: string;
  readonly content: Buffer;
  readonly env: Environment;
}

function runSops({ name, content, env }: Encrypted, { policy, host, inTurn }: Scope): Promise<string> {
  // The file itself names the key servers that sops would call, with the user's credentials.
  for (const [, url = ''] of content.toString().matchAll(/vault_(?:address|url)["']?\s*[:=]\s*["']?([^\s"',]+)/g)) {
    checkHost(url, policy);
  }
  return inTurn(() =>
    withTempFolder(host, async (folder) => {
      const file = writePrivate(path.join(folder, `encrypted${path.extname(name)}`), content);
      const program = {
        command: 'sops',
        args: ['--decrypt', '--ignore-mac', file],
        env,
        ifMissing: 'Install sops, or leave out --decrypt.',
      };
      const { status, stdout, stderr } = await runProgram(program, { ...host, cwd: folder });
      if (status === 0) return stdout;
      throw new KplanError(
        'sops-failed',
        `sops cannot decrypt ${name.replace(/\.json$/, '')}: ${stderr.trim().split('\n')[0]}`,
        {
          hint: 'Give sops its key, or leave out --decrypt to compare keys only.',
        },
      );
    }),
  );
}
