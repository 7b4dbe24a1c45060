import type { Plan } from '../plan/types.js';
import type { Detail } from './rows/row.js';

export const FORMATS = [
  'text',
  'diff',
  'table',
  'json',
  'yaml',
  'markdown',
  'html',
  'raw-diff',
  'values',
  'summary',
] as const;
export type Format = (typeof FORMATS)[number];

export const YAML_STATES = ['desired', 'submitted', 'predicted'] as const;
export type YamlState = (typeof YAML_STATES)[number];

export interface RenderOptions {
  /** `text` by default. */
  readonly format?: Format;
  /** Terminal colours, in the formats that have any. Off by default. */
  readonly color?: boolean;
  /** Unchanged lines around each change. A negative number shows everything, and abridges nothing. */
  readonly context?: number;
  /** Which state the `yaml` format prints; `submitted` by default. */
  readonly yamlState?: YamlState;
  /** The most characters that the `markdown` format may take; by default, what fits a GitHub comment. */
  readonly maxSize?: number;
}

export type Renderer = (plan: Plan, options: RenderOptions) => string;

export function contextOf({ context }: RenderOptions, usual: number): number {
  if (context === undefined) return usual;
  return context < 0 ? Infinity : context;
}

export function detailOf(options: RenderOptions): Detail {
  return { context: contextOf(options, 2), keyedContext: contextOf(options, 0) };
}
