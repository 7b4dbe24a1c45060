import { KplanError } from '../../objects/errors.js';
import { objectAt, type Json } from '../../objects/json.js';
import { RESOURCE_FUNCTIONS } from './library.js';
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
 * The template as Helm must be given it to behave like a plain Go template with `missingkey=error`. Lines keep their
 * numbers. The templates that it defines get `scope` before their names, as all of a chart's share one namespace.
 */
export function rewrite(template: Template, scope: string): string {
  const tokens = tokenize(template.text);
  for (const token of tokens) if (token.kind === 'word') checkFunction(token, template);
  const callsResourceFunction =
    template.hasResourceFunctions && tokens.some(({ text }) => RESOURCE_FUNCTIONS.has(text));
  const prelude = (resources: string): string => `{{$kplanCall := dict "resources" ${resources}`;

  const parts = callsResourceFunction ? [`${prelude('.MgmtResources')}}}`] : [];
  let action: Token[] | undefined;
  for (const token of tokens) {
    if (action && token.kind !== 'close') {
      action.push(token);
      continue;
    }
    if (action) parts.push(rewriteAction(action, scope, !!template.hasResourceFunctions));
    // A defined template sees none of its caller's variables, so it gets resources of its own.
    if (callsResourceFunction && action && ['define', 'block'].includes(keywordOf(action))) {
      parts.push(`}}${prelude(literalOf(objectAt(template.data, 'MgmtResources')))}`);
    }
    parts.push(token.text);
    action = token.kind === 'open' ? [] : undefined;
  }
  return parts.join('') + (action ?? []).map(({ text }) => text).join('');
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

function rewriteAction(tokens: readonly Token[], scope: string, hasResourceFunctions: boolean): string {
  const name = NAMES_A_TEMPLATE.includes(keywordOf(tokens)) ? tokens.find(({ kind }) => kind === 'string') : undefined;
  const outer: Pipeline[] = [];
  let pipeline: Pipeline = { text: '', afterCommand: '' };
  for (const [index, token] of tokens.entries()) {
    const previous = tokens[index - 1];
    const next = tokens[index + 1];
    const withFields = (term: string): string => (next?.kind === 'fields' ? checked(term, next) : term);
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
    } else if (token.kind === 'fields' && (!previous || /^[\s(|=,]$/.test(previous.text))) {
      pipeline.text += checked('.', token) + token.text;
    } else if (hasResourceFunctions && RESOURCE_FUNCTIONS.has(token.text)) {
      pipeline.text += 'list';
      pipeline.afterCommand = ` | set $kplanCall "args" | include "kplan.${token.text}" | get $kplanCall `;
    } else {
      pipeline.text += token === name ? token.text.charAt(0) + scope + token.text.slice(1) : token.text;
    }
  }
  return [...outer, pipeline].map(({ text, afterCommand }) => text + afterCommand).join('(');
}

/** An expression with the value of `term`, evaluated once, that fails unless the fields can be followed from it. */
function checked(term: string, fields: Token): string {
  const keys = fields.text.slice(1).split('.').map(quoted).join(' ');
  const where = quoted(`kplan:${fields.line}: ${term.startsWith('$') ? term : ''}${fields.text}`);
  return `(and (include "kplan.has" (list ($kplanValue := ${term}) ${where} ${keys})) $kplanValue)`;
}
