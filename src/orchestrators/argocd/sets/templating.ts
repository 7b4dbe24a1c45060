// An ApplicationSet's two kinds of template. Each string is templated alone.
import { buildFailure } from '../../../gitops/failure.js';
import { hasCode, KplanError } from '../../../objects/errors.js';
import { entriesOf, getIn, isList, isObject, own, setIn, type Json, type JsonObject } from '../../../objects/json.js';
import { leafKeysOf } from '../../../secrets/ledger.js';
import type { Render } from '../../../sources/go-template/batch.js';
import type { SetSpec } from '../model/specs.js';

/** What a generator gives for one Application: nested for Go templates, and flat otherwise. */
export type Parameters = JsonObject;

export interface Templater {
  readonly isGo: boolean;
  text(text: string, parameters: Parameters): Promise<string>;
  /** Leaves it as written if it needs a parameter that these lack. */
  textIfPossible(text: string, parameters: Parameters): Promise<string>;
  /** Every string in a value, keys too. */
  value<T extends Json>(value: T, parameters: Parameters): Promise<T>;
}

const TEMPLATE_FAULTS = ['template-failed', 'template-missing-key', 'template-unsupported'];

export function templaterFor({ goTemplate, goTemplateOptions }: SetSpec, render: Render): Templater {
  const rendered = async (text: string, parameters: Parameters, allowsMissingKeys: boolean): Promise<string> => {
    if (!goTemplate) return filledIn(text, parameters);
    const data = withIndexedKeys(text, parameters);
    return render({ text, data, source: 'its template', hasNameFunctions: true, allowsMissingKeys });
  };
  const asFailure = (error: unknown): never => {
    const isOfTemplate = error instanceof KplanError && TEMPLATE_FAULTS.includes(error.code);
    throw isOfTemplate ? buildFailure(error.message, error.hint) : error;
  };
  const text: Templater['text'] = (written, parameters) =>
    rendered(written, parameters, !goTemplateOptions.includes('missingkey=error')).catch(asFailure);
  const value = async (given: Json, parameters: Parameters): Promise<Json> => {
    if (typeof given === 'string') return text(given, parameters);
    if (isList(given)) return Promise.all(given.map((item) => value(item, parameters)));
    if (!isObject(given)) return given;
    const entries = entriesOf(given).map(([key, child]) =>
      Promise.all([text(key, parameters), value(child, parameters)]),
    );
    return Object.fromEntries(await Promise.all(entries));
  };
  return {
    isGo: goTemplate,
    text,
    textIfPossible: (written, parameters) =>
      rendered(written, parameters, false).catch((error) =>
        hasCode(error, 'template-missing-key') ? written : asFailure(error),
      ),
    value: value as Templater['value'],
  };
}

/** A cluster's labels are a map of strings in Go, so `index` gives an empty one for a key that is missing. */
function withIndexedKeys(text: string, parameters: Parameters): Parameters {
  const indexed = [...text.matchAll(/\bindex\s+\$?\.metadata\.(labels|annotations)\s+"([^"]+)"/g)];
  return indexed.reduce((all, [, field = '', key = '']) => {
    const map = getIn(all, ['metadata', field]);
    return isObject(map) && own(map, key) === undefined ? setIn(all, ['metadata', field, key], '') : all;
  }, parameters);
}

/** An unknown name stays as written. */
function filledIn(text: string, parameters: Parameters): string {
  return text.replace(/\{\{([^]*?)\}\}/g, (whole, name: string) => {
    const value = own(parameters, name.trim());
    return typeof value === 'string' ? value : whole;
  });
}

/** `a.b.0` for each leaf. */
export function flattened(parameters: Parameters): Record<string, string> {
  return Object.fromEntries(leafKeysOf(parameters).map((keys) => [keys.join('.'), String(getIn(parameters, keys))]));
}

/** As Argo CD's `normalize`. */
export function normalName(text: string): string {
  const valid = text.toLowerCase().replace(/[^-a-z\d.]/g, '-');
  return valid.slice(0, 253).replace(/^[-.]+|[-.]+$/g, '');
}
