import { getIn, isList, own, removeIn, setIn, stringAt, type Json } from '../objects/json.js';
import { parsePointer } from '../objects/path.js';

/** Applies the `add`, `replace` and `remove` operations of a JSON patch: those that deploy tools send. */
export function applyJsonPatch<T extends Json>(target: T, operations: readonly Json[]): T {
  return operations.reduce<T>((current, operation) => {
    const keys = parsePointer(stringAt(operation, 'path') ?? '');
    const op = stringAt(operation, 'op');
    const value = own(operation, 'value') ?? null;
    if (op === 'remove') return removeIn(current, keys);
    const parent = getIn(current, keys.slice(0, -1));
    if (op === 'add' && isList(parent)) {
      const at = keys.at(-1) === '-' ? parent.length : Number(keys.at(-1));
      return setIn(current, keys.slice(0, -1), parent.toSpliced(at, 0, value));
    }
    return op === 'add' || op === 'replace' ? setIn(current, keys, value) : current;
  }, target);
}
