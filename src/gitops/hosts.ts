// Which hosts may be contacted on behalf of a checkout that nobody has reviewed yet. Pure.
import { KplanError } from '../objects/errors.js';
import { matchesGlob } from '../objects/text.js';

export interface HostPolicy {
  /** Those that the cluster or the base names. */
  readonly known: ReadonlySet<string>;
  /** Globs, from a flag or from kplan.yaml. */
  readonly allowed: readonly string[];
}

/** With its port, if it has one. Takes Git's `user@host:path` too. */
export function hostOf(url: string): string {
  if (URL.canParse(url) && url.includes('://')) return new URL(url).host.toLowerCase();
  return (/^(?:[\w.-]+@)?([\w.-]+)[:/]/.exec(url)?.[1] ?? '').toLowerCase();
}

/** Whether the host is known, and so may be sent credentials. Throws if it may not be contacted at all. */
export function checkHost(url: string, { known, allowed }: HostPolicy): boolean {
  const host = hostOf(url);
  if (host !== '' && known.has(host)) return true;
  const names = [host, host.replace(/:\d+$/, '')];
  if (host !== '' && allowed.some((glob) => names.some((name) => matchesGlob(glob.toLowerCase(), name)))) return false;
  throw new KplanError(
    'host-not-allowed',
    `only the checkout names the host ${host || JSON.stringify(url)}, so kplan does not contact it`,
    {
      hint: `If you trust it, pass --allow-host ${host || 'HOST'}, or add it to allowHosts in the base branch's kplan.yaml.`,
    },
  );
}

/** The text of a source's file as it has been reviewed, if it has. */
export type ReviewedText = (file: string) => Promise<string | undefined>;

/** Every word that may be an address. */
export function addressesIn(text: string | undefined): readonly string[] {
  const words = text?.match(/[^\s"'[\],]+[:/][^\s"'[\],]+/g) ?? [];
  return words.filter((word) => /:\/\/|@|^github\.com/.test(word));
}

/** The hosts that a reviewed file names are known too. */
export function withHostsIn(text: string | undefined, policy: HostPolicy): HostPolicy {
  const named = addressesIn(text).map((word) => hostOf(word.replace(/^git::/, '')));
  return { ...policy, known: new Set([...policy.known, ...named]) };
}
