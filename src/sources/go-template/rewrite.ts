import { KplanError } from '../../objects/errors.js';
import { objectAt, type Json } from '../../objects/json.js';
import { NAME_FUNCTIONS, RESOURCE_FUNCTIONS } from './library.js';
import { literalOf, quoted } from './literal.js';
import { tokenize, type Token } from './tokens.js';

export interface Template {
  readonly text: string;
  /** The value of `.`. */
  readonly data: Json;
  /** Names the template in errors. */
  readonly source: string;
  /** Adds `getResource` and Sveltos's other functions, which work on `data.MgmtResources`. */
  readonly hasResourceFunctions?: boolean;
  /** Adds Argo CD's `normalize` and `slugify`. */
  readonly hasNameFunctions?: boolean;
  /** Go's default, in place of `missingkey=error`. */
  readonly allowsMissingKeys?: boolean;
}

const HELM_ONLY = ['include', 'tpl', 'required', 'lookup', 'toYamlPretty', 'mustToYaml'];
const REACHES_OUT = ['env', 'expandenv', 'getHostByName'];
const NAMES_A_TEMPLATE = ['define', 'block', 'template'];

/** A pipeline that is being written, and what must follow the arguments of its current command. */
interface Pipeline {
  text: string;
  afterCommand: string;
}

/**
 * The template as Helm must be given it to behave like a plain Go template. Lines keep their
 * numbers. The templates that it defines get `scope` before their names, as all of a chart's share one namespace.
 */
export function rewrite(template: Template, scope: string): string {
  const tokens = tokenize(template.text);
  for (const token of tokens) if (token.kind === 'word') checkFunction(token, template);
  const added = addedFunctionsOf(template);
  const callsAdded = tokens.some(({ text }) => added.includes(text));
  const prelude = (resources: string): string => `{{$kplanCall := dict "resources" ${resources}`;

  const parts = callsAdded ? [`${prelude('.MgmtResources')}}}`] : [];
  let action: Token[] | undefined;
  for (const token of tokens) {
    if (action && token.kind !== 'close') {
      action.push(token);
      continue;
    }
    if (action) parts.push(rewriteAction(action, scope, template));
    // A defined template sees none of its caller's variables, so it gets resources of its own.
    if (callsAdded && action && ['define', 'block'].includes(keywordOf(action))) {
      parts.push(`}}${prelude(literalOf(objectAt(template.data, 'MgmtResources')))}`);
    }
    parts.push(token.text);
    action = token.kind === 'open' ? [] : undefined;
  }
  return parts.join('') + (action ?? []).map(({ text }) => text).join('');
}

function addedFunctionsOf({ hasResourceFunctions, hasNameFunctions }: Template): string[] {
  return [...(hasResourceFunctions ? RESOURCE_FUNCTIONS.keys() : []), ...(hasNameFunctions ? NAME_FUNCTIONS : [])];
}

function checkFunction({ text, line }: Token, { source }: Template): void {
  if (HELM_ONLY.includes(text)) {
    throw new KplanError('template-failed', `${source}:${line}: function "${text}" not defined`, {
      hint: 'That function belongs to Helm charts; this template has Sprig only.',
    });
  }
  if (REACHES_OUT.includes(text)) {
    throw new KplanError('template-unsupported', `${source}:${line}: kplan does not evaluate "${text}"`, {
      hint: 'Templates cannot read the environment or look up hosts. Put the value in a ConfigMap or a label.',
    });
  }
}

function keywordOf(action: readonly Token[]): string {
  return action.find(({ kind }) => kind !== 'space')?.text ?? '';
}

function rewriteAction(tokens: readonly Token[], scope: string, template: Template): string {
  const added = addedFunctionsOf(template);
  const followed = template.allowsMissingKeys ? lenient : checked;
  const name = NAMES_A_TEMPLATE.includes(keywordOf(tokens)) ? tokens.find(({ kind }) => kind === 'string') : undefined;
  const outer: Pipeline[] = [];
  let pipeline: Pipeline = { text: '', afterCommand: '' };
  for (const [index, token] of tokens.entries()) {
    const previous = tokens[index - 1];
    const next = tokens[index + 1];
    const withFields = (term: string): string => (next?.kind === 'fields' ? followed(term, next) : term);
    const parent = token.text === ')' ? outer.pop() : undefined;
    if (parent) {
      parent.text += withFields(`(${pipeline.text}${pipeline.afterCommand})`);
      pipeline = parent;
    } else if (token.text === '(') {
      outer.push(pipeline);
      pipeline = { text: '', afterCommand: '' };
    } else if (token.text === '|') {
      pipeline = { text: `${pipeline.text}${pipeline.afterCommand}|`, afterCommand: '' };
    } else if (token.kind === 'variable') {
      pipeline.text += withFields(token.text);
    } else if (token.kind === 'fields') {
      // Any other has been written with its term.
      if (!previous || /^[\s(|=,]$/.test(previous.text)) pipeline.text += followed('.', token);
      else if (previous.kind !== 'variable' && previous.text !== ')') pipeline.text += token.text;
    } else if (added.includes(token.text)) {
      pipeline.text += 'list';
      pipeline.afterCommand = ` | set $kplanCall "args" | include "kplan.${token.text}" | get $kplanCall `;
    } else {
      pipeline.text += token === name ? token.text.charAt(0) + scope + token.text.slice(1) : token.text;
    }
  }
  return [...outer, pipeline].map(({ text, afterCommand }) => text + afterCommand).join('(');
}

/** Helm fails on a field of a missing key, where Go gives no value. In parentheses, Helm does as Go does. */
function lenient(term: string, fields: Token): string {
  const keys = fields.text.slice(1).split('.');
  return keys.reduce((inner, key) => `(${inner}).${key}`, term);
}

/** The fields of `term`, which is evaluated once. It fails unless they can be followed. */
function checked(term: string, fields: Token): string {
  const keys = fields.text.slice(1).split('.').map(quoted).join(' ');
  const where = quoted(`kplan:${fields.line}: ${term.startsWith('$') ? term : ''}${fields.text}`);
  return `(and (include "kplan.has" (list ($kplanValue := ${term}) ${where} ${keys})) $kplanValue)${fields.text}`;
}
