import { createHash } from 'node:crypto';
import { groupKindOf, type Ref } from '../../objects/object.js';
import type { Shared } from '../outline/shared.js';
import { rowText } from '../rows/row.js';

export function anchorOf(ref: Ref): string {
  const parts = [groupKindOf(ref), ref.namespace, ref.name].flatMap((part) => part ?? []);
  return parts.map((part) => part.replace(/[^\w.:-]/g, (character) => `~${character.charCodeAt(0)}~`)).join('/');
}

/** Equal for what reads the same in two clusters. */
export function anchorOfShared({ title, rows, members }: Shared): string {
  const text = [title, ...rows.map(rowText), ...members.map(anchorOf)].join('\n');
  return `shared/${createHash('sha256').update(text).digest('hex').slice(0, 10)}`;
}
