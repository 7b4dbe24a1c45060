/** The functions that Sveltos adds to Sprig, with the number of arguments that each takes. */
export const RESOURCE_FUNCTIONS: ReadonlyMap<string, number> = new Map([
  ['getResource', 1],
  ['copy', 1],
  ['getField', 2],
  ['setField', 3],
  ['removeField', 2],
  ['chainSetField', 3],
  ['chainRemoveField', 2],
]);

/**
 * A named template can only return text. So a function takes a map with `args` and `resources`, leaves its value
 * there under `result`, and prints that key for the caller's `get`.
 */
function resourceFunction(name: string, body: string): string {
  const count = RESOURCE_FUNCTIONS.get(name);
  return `{{ define "kplan.${name}" }}
    {{ if ne (len .args) ${count} }}{{ fail "wrong number of args for ${name}: want ${count}" }}{{ end }}
    {{ $result := "" }}{{ $object := first .args }}
    ${name.startsWith('chain') ? '' : '{{ $object = index .resources $object }}'}
    ${body}
    {{ $_ := set . "result" $result }}result
  {{ end }}`;
}

const TIDY = `{{ with $object }}{{ with .metadata }}
  {{ $_ := unset (unset (unset . "managedFields") "resourceVersion") "uid" }}
{{ end }}{{ end }}`;

const KEYS = '{{ $keys := splitList "." (index .args 1) }}{{ $at := $object }}';

const SET = `${KEYS}
  {{ range initial $keys }}
    {{ if not (hasKey $at .) }}{{ $_ := set $at . dict }}{{ end }}
    {{ $at = get $at . }}
  {{ end }}
  {{ $_ := set $at (last $keys) (index .args 2) }}`;

const descend = (keys: string): string => `${KEYS}
  {{ range ${keys} }}{{ if kindIs "map" $at }}{{ $at = get $at . }}{{ else }}{{ $at = "" }}{{ end }}{{ end }}`;

const REMOVE = `${descend('initial $keys')}{{ if kindIs "map" $at }}{{ $_ := unset $at (last $keys) }}{{ end }}`;

const asYaml = (edit: string): string => `${TIDY}{{ if $object }}${edit}{{ $result = toYaml $object }}{{ end }}`;

/** Go's `missingkey=error`, which Helm has no switch for. Takes a value, words for the error, and the keys to follow. */
const HAS = `{{ define "kplan.has" }}
  {{ $at := first . }}
  {{ range slice . 2 }}
    {{ if typeIs "map[string]string" $at }}{{ $at = fromJson (toJson $at) }}{{ end }}
    {{ if not (kindIs "map" $at) }}{{ $at = "" }}
    {{ else if hasKey $at . }}{{ $at = get $at . }}
    {{ else }}{{ fail (printf "%s: map has no entry for key %q" (index $ 1) .) }}{{ end }}
  {{ end }}ok
{{ end }}`;

/** The functions that Argo CD adds to Sprig, beyond those that Helm adds too. */
export const NAME_FUNCTIONS = ['normalize', 'slugify'];

const NORMALIZED = '{{ $name := regexReplaceAll "[^-a-z0-9.]" (lower (last .args)) "-" | trunc 253 | trimAll "-." }}';

const NORMALIZE = `{{ define "kplan.normalize" }}${NORMALIZED}{{ $_ := set . "result" $name }}result{{ end }}`;

/** Takes a length and whether to cut at a dash, both optional, and then the name. */
const SLUGIFY = `{{ define "kplan.slugify" }}${NORMALIZED}
  {{ $most := 50 }}{{ if gt (len .args) 1 }}{{ $most = int (first .args) }}{{ end }}
  {{ $atDash := or (lt (len .args) 3) (first (rest .args)) }}
  {{ $slug := regexReplaceAll "[-.]+" $name "-" }}
  {{ if and $most (gt (len $slug) $most) }}
    {{ $words := regexFind "^.*-" (trunc (int (add1 $most)) $slug) | trimSuffix "-" }}
    {{ $slug = and $atDash $words | default (trunc $most $slug) }}
  {{ end }}
  {{ $_ := set . "result" $slug }}result
{{ end }}`;

/** The named templates that rewritten templates call. The white space between their actions is only for reading. */
export const LIBRARY = [
  HAS,
  NORMALIZE,
  SLUGIFY,
  resourceFunction('getResource', `${TIDY}{{ $result = $object }}`),
  resourceFunction('copy', asYaml('')),
  resourceFunction('getField', `${descend('$keys')}{{ $result = $at }}`),
  resourceFunction('setField', asYaml(SET)),
  resourceFunction('removeField', asYaml(REMOVE)),
  resourceFunction('chainSetField', `${SET}{{ $result = $object }}`),
  resourceFunction('chainRemoveField', `${REMOVE}{{ $result = $object }}`),
]
  .join('')
  .replace(/\n\s*/g, '');
