// A Kustomization's objects: built by the real kustomize, then decrypted, substituted and labelled.
import { buildFailure } from '../../../gitops/failure.js';
import { gather } from '../../../gitops/kustomization-files.js';
import { withRemotes } from '../../../gitops/remote-bases.js';
import { reviewedIn, type Tree } from '../../../gitops/tree.js';
import { documentTexts } from '../../../objects/documents.js';
import { KplanError } from '../../../objects/errors.js';
import { entriesOf } from '../../../objects/json.js';
import { parseManifests } from '../../../objects/manifests.js';
import { withAnnotations, withLabels, type KubeObject } from '../../../objects/object.js';
import { fromBase64 } from '../../../objects/text.js';
import { toYaml } from '../../../objects/yaml-write.js';
import { noteLeaves } from '../../../secrets/ledger.js';
import { outputOfFiles } from '../../../sources/kustomize-archive.js';
import { featureGate, flagValues, isAtLeast } from '../model/installation.js';
import { hasMark, KUSTOMIZE, ownerLabels } from '../model/kinds.js';
import type { Scope } from '../model/scope.js';
import { kustomizationSpecOf, type CommonSpec, type KustomizationSpec } from '../model/specs.js';
import { idOf, type World } from '../model/world.js';
import type { Source } from '../sources/source.js';
import { rootOf, type EditedRoot } from './root.js';
import { decrypterFor, encryptedPlaces, isEncryptedText, UNDECRYPTED, type Decrypter } from './sops.js';
import { substituted, type Variables } from './substitution.js';

export interface Variable {
  readonly value: string;
  /** For one from a Secret: its value now, which is as secret as the new one. */
  readonly secret?: { readonly before: string | undefined };
}

/** Undefined where nothing is substituted. */
export async function variablesOf(object: KubeObject, world: World): Promise<Map<string, Variable> | undefined> {
  const { postBuild } = kustomizationSpecOf(object);
  if (!postBuild) return undefined;
  const stored = postBuild.substituteFrom.map(async ({ optional, ...reference }) => {
    const named = { ...reference, namespace: object.metadata.namespace };
    const { before, after } = await world.config(named);
    if (!after && !optional) throw world.lack(named);
    const old = new Map(entriesOf(before?.data).map(([name, value]) => [name, fromBase64(String(value))]));
    return entriesOf(after?.data).map(([name, value]): [string, Variable] => {
      if (named.kind !== 'Secret') return [name, { value: String(value) }];
      return [name, { value: fromBase64(String(value)), secret: { before: old.get(name) } }];
    });
  });
  const inline = Object.entries(postBuild.substitute).map(([name, value]): [string, Variable] => [name, { value }]);
  const variables = new Map([...(await Promise.all(stored)).flat(), ...inline]);
  const odd = [...variables.keys()].find((name) => !/^[_a-z]\w*$/i.test(name));
  if (odd !== undefined) {
    throw buildFailure(`${JSON.stringify(odd)} is no name for a variable`, 'Use only letters, digits and _.');
  }
  return variables.size > 0 || postBuild.substituteStrategy === 'Always' ? variables : undefined;
}

export function editedRootOf(tree: Tree, spec: KustomizationSpec, { installation }: Scope): EditedRoot {
  return rootOf(tree, spec, isAtLeast(installation.kustomize, 9));
}

/** What is still encrypted stays so in the result. */
export async function builtObjects(
  object: KubeObject,
  { source, variables }: { readonly source: Source; readonly variables: ReadonlyMap<string, Variable> | undefined },
  scope: Scope,
): Promise<KubeObject[]> {
  const spec = kustomizationSpecOf(object);
  const decrypter =
    spec.decryption && scope.decrypts ? await decrypterFor(object, spec.decryption.secretRef?.name, scope) : undefined;
  const output = await kustomized(object, source, decrypter, scope);
  const expansion = variables && expansionOf(variables, scope);
  const objects = documentTexts(output, idOf(object)).map(async ({ text }) => {
    const [built] = objectsOf(text);
    if (!built) return [];
    const isDecrypted =
      decrypter && encryptedPlaces(built).length > 0 && !hasMark(built, `${KUSTOMIZE}/decrypt`, 'disabled');
    const plain = isDecrypted ? await decrypter.object(built) : built;
    if (!expansion || hasMark(plain, `${KUSTOMIZE}/substitute`, 'disabled')) return [plain];
    const written = isDecrypted ? toYaml(plain) : text;
    if (!written.includes('$')) return [plain];
    return expanded(plain, written, expansion, Boolean(isDecrypted) && !scope.options.showSecrets);
  });
  return (await Promise.all(objects))
    .flat()
    .map((one) => withCommonMetadata(withLabels(one, ownerLabels(KUSTOMIZE, object)), spec));
}

function objectsOf(text: string, source = "kustomize's output"): KubeObject[] {
  return parseManifests(text, source).map(({ object }) => object);
}

function expanded(object: KubeObject, text: string, variables: Variables, isSecretText: boolean): KubeObject[] {
  try {
    return objectsOf(substituted(text, variables), 'after substitution');
  } catch (error) {
    if (!(error instanceof KplanError)) throw error;
    // What looks like a variable there may be part of a password.
    if (isSecretText) {
      const hint = 'Write $${ for a text that is no variable. To see the place, pass --show-secrets.';
      throw new KplanError(error.code, `${idOf(object)}: substitution fails on its decrypted text`, { hint });
    }
    throw new KplanError(error.code, `${idOf(object)}: ${error.message}`, { hint: error.hint });
  }
}

export function withCommonMetadata(
  object: KubeObject,
  { commonMetadata: { labels, annotations } }: CommonSpec,
): KubeObject {
  const labelled = Object.keys(labels).length > 0 ? withLabels(object, labels) : object;
  return Object.keys(annotations).length > 0 ? withAnnotations(labelled, annotations) : labelled;
}

function expansionOf(
  variables: ReadonlyMap<string, Variable>,
  { installation: { kustomize }, ledger }: Scope,
): Variables {
  return {
    isStrict: featureGate(kustomize, 'StrictPostBuildSubstitutions') ?? isAtLeast(kustomize, 9),
    valueOf(name) {
      const value = variables.get(name)?.value.replaceAll('\n', '');
      if (value !== UNDECRYPTED) return value;
      throw new KplanError('unknown-input', `the variable ${name} is new, and encrypted`, { hint: 'Pass --decrypt.' });
    },
    onUse(name, result) {
      const secret = variables.get(name)?.secret;
      if (secret) noteLeaves(ledger, [result, secret.before?.replaceAll('\n', '') ?? null]);
    },
  };
}

async function kustomized(
  object: KubeObject,
  source: Source,
  decrypter: Decrypter | undefined,
  scope: Scope,
): Promise<string> {
  const spec = kustomizationSpecOf(object);
  const { tree } = await source.open();
  const root = editedRootOf(tree, spec, scope);
  const refusesRemotes = flagValues(scope.installation.kustomize, 'no-remote-bases').includes('true');
  const build = async (): Promise<string> => {
    const gathered = gather(tree, root);
    if (gathered.remotes.length > 0 && refusesRemotes) {
      throw buildFailure('it has a remote base, and kustomize-controller runs with --no-remote-bases');
    }
    const files = await withRemotes(gathered, { ...scope, reviewedText: reviewedIn(tree, source.moves && scope.base) });
    for (const [name, content] of files) {
      // An object is decrypted after the build. A generator's file or a patch is decrypted before it.
      if (decrypter && gathered.ingredients.has(name) && isEncryptedText(content.toString())) {
        files.set(name, await decrypter.file(name, content));
      }
    }
    return scope.inTurn(() => outputOfFiles({ files, folder: root.folder, source: spec.path }, scope.host));
  };
  const remember = source.isCheckout && !decrypter ? scope.shared : scope.once;
  return remember(['build', source.key, root, refusesRemotes, decrypter && idOf(object)], build);
}
