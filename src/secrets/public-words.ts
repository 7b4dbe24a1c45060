// Text that is no secret even where a Secret holds it. To mask it elsewhere would garble the plan, and give it away.
import type { Ref } from '../objects/object.js';
import { occurringIn } from './search.js';

const COMMON_WORDS = new Set(
  `true false null none yes off auto http https tcp udp default enabled disabled
  admin administrator root user username guest test demo example local localhost password passwd pass secret token
  app data database service server client config system cluster master kubernetes
  postgres postgresql mysql mariadb redis mongo mongodb rabbitmq elastic oracle`.split(/\s+/),
);

/** Fields that every part of a cluster reads, and that a reviewer must see. */
export const PUBLIC_FIELD =
  /^(image|repository|registry|name|mountPath|subPath|workingDir|(container|target)?[pP]ort)$/;

/** Words, hosts, paths and ports, as opposed to what a password generator makes. */
const READS_AS_NAME = /^(\d{1,5}|[a-z]+\d{0,2}[a-z]*)([._:/-]+(\d{1,5}|[a-z]+\d{0,2}[a-z]*))*$/;
const LONGEST_NAME = 253;
const SHORTEST_SOUGHT = 3;

interface PublicText {
  /** Names are shown whatever they hold. */
  readonly names: readonly Ref[];
  /** The keys of Secrets, which are shown too. */
  readonly keys: readonly string[];
  /** The values of public fields. */
  readonly fields: Iterable<string>;
}

/** Those of the candidates that are common words, or that the plan shows in any case. */
export function publicAmong(candidates: Iterable<string>, { names, keys, fields }: PublicText): Set<string> {
  const short = [...candidates].filter((text) => text.length <= LONGEST_NAME);
  const trimmed = short.map((text) => text.trim());
  const identities = new Set([...names.flatMap(({ namespace = '', name }) => [namespace, name]), ...keys]);
  const inNames = occurringIn(identities, trimmed, SHORTEST_SOUGHT);
  const nameLike = trimmed.filter((text) => READS_AS_NAME.test(text));
  const inFields = occurringIn(fields, nameLike, SHORTEST_SOUGHT);
  const isPublic = (text: string): boolean =>
    COMMON_WORDS.has(text.toLowerCase()) || /^\d{1,3}$/.test(text) || inNames.has(text) || inFields.has(text);
  return new Set(short.filter((text) => isPublic(text.trim())));
}
