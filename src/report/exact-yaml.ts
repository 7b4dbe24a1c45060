import { entriesOf, isList, isObject, type Json } from '../objects/json.js';
import { toYaml } from '../objects/yaml-write.js';
import { hexOf, replaceUnseen } from './visible.js';

/** YAML that reads back as the same value, and in which direction marks and their like are escapes. No final newline. */
export function exactYaml(value: Json): string {
  const text = toYaml(value);
  if (replaceUnseen(text) === text) return text.slice(0, -1);
  // The writer takes these characters for printable. A NUL in their place makes it quote the string.
  const mark = crypto.randomUUID();
  const disguise = (string: string): string => replaceUnseen(string, (character) => `\0${mark}${hexOf(character)}`);
  const marked = (item: Json): Json => {
    if (isList(item)) return item.map(marked);
    if (isObject(item)) {
      return Object.fromEntries(entriesOf(item).map(([key, child]) => [disguise(key), marked(child)]));
    }
    return typeof item === 'string' ? disguise(item) : item;
  };
  return toYaml(marked(value)).replaceAll(`\\0${mark}`, '\\u').slice(0, -1);
}
