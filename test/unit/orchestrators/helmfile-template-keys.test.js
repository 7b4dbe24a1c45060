import { expect, test } from 'vitest';
import { filesReadBy, keyOfSetName, keysMarkedBy } from '../../../src/orchestrators/helmfile/template-keys.js';

test.each([
  ['its own line', 'open: 1\ntoken: {{ fetch "a: b" }}', ['token']],
  ['a quoted key in a list', '- "token": x{{ fetch }}', ['token']],
  ['flow style', 'db: { token: "{{ fetch }}" }', ['db', 'token']],
  ['a longer text', 'open: 1\nfile: |\n  first\n  {{ fetch }}', ['file']],
  ['a list item', 'open: 1\ntokens:\n- {{ fetch }}', ['tokens']],
  ['a variable', 'open: 1\n{{- $a := fetch }}\n{{ $b := upper $a }}\ntoken: {{ $b }}', ['token']],
  ['a range', 'all:\n{{ range $k, $v := fetch }}\n  {{ $k }}: {{ $v }}\n{{ end }}', ['all']],
  ['a key that is partly computed', 'all:\n  {{ .name }}-token: {{ fetch }}', ['all']],
  ['an entry of set', 'set:\n- name: db.token\n  value: {{ fetch }}', ['value', 'token']],
  ['a key with a slash', 'annotations:\n  example.com/dsn: {{ fetch }}', ['example.com/dsn']],
  ['a quoted key with a space', '"the dsn": {{ fetch }}', ['the dsn']],
  ['a bare key with a space', '- the dsn : {{ fetch }}', ['dsn', 'the dsn']],
  ['a bare key with marks', `it's a,b[0] *: {{ fetch }}`, ['*', `it's a,b[0] *`]],
  ['a bare key that is a flag', 'args:\n  --dsn: {{ fetch }}', ['--dsn']],
  ['a key with a space in flow style', 'db: { open: 1, the dsn: {{ fetch }} }', ['db', 'open', 'dsn', 'the dsn']],
  ['quotes in a key', `{ "a \\"b\\"'s": 1, 'c''s': {{ fetch }} }`, [`a "b"'s`, "c's"]],
  ['a star in a key', '"*.example.com": {{ fetch }}', ['*.example.com']],
  ['a key of which one word is computed', 'all:\n  {{ .name }} dsn: {{ fetch }}', ['dsn', 'all']],
  ['a key after a condition', '{{ if .on }} dsn: {{ fetch }}{{ end }}', ['dsn']],
  ['a key right after a condition', '{{ if .on }}dsn: {{ fetch }}{{ end }}', ['dsn']],
  ['a name in set with a space', 'set:\n- name: db.the dsn # why\n  value: {{ fetch }}', ['value', 'the dsn']],
  ['a key after an anchor', '- &first dsn: {{ fetch }}', ['dsn']],
  ['a list with a comment in it', 'dsns:\n# note: first\n  - {{ fetch }}', ['dsns']],
  ['a key that a condition chooses', 'all:\n  {{ if .a }}x{{ else }}y{{ end }}: {{ fetch }}', ['xy', 'all']],
  ['two branches on a line', '{{ if .a }} dsn: x {{ else }} url: {{ fetch }} {{ end }}', ['dsn', 'url']],
  ['a key after the end of an action', 'b */}} dsn: {{ fetch }}', ['dsn', 'b */}} dsn']],
  ['an item with a comment', 'dsns:\n- {{ fetch }} # owner: team', ['owner', 'dsns']],
  ['a quoted item that holds JSON', `args:\n- '{"dsn": "{{ fetch }}"}'`, ['dsn', 'args']],
  ['a line that is commented out', 'db:\n  # dsn: {{ fetch }}', []],
  ['a comment in a text', 'file: |\n  # dsn: {{ fetch }}', ['file']],
  ['compact JSON', '{"dsn":"{{ fetch }}"}', ['dsn']],
  ['a text that holds YAML', 'file: |\n  db:\n{{- if .on }}\n    dsn: {{ fetch }}\n{{- end }}', ['dsn', 'file']],
  ['a text in a list', 'files:\n- >-\n  dsn: {{ fetch }}', ['dsn', 'files']],
  ['a key after a text', '- file: |\n    open\n  dsn: {{ fetch }}', ['dsn']],
  ['indent', 'open: 1\nall:\n{{ fetch | toYaml | indent 2 }}', ['all']],
  ['nindent', 'app:\n  all:\n  {{- fetch | toYaml | nindent 4 }}', ['all']],
  ['a text in set', 'set:\n- name: db.dsn\n  value: |\n    {{ fetch }}', ['value', 'dsn']],
  ['a list in set', 'set:\n- name: dsns\n  values:\n  - {{ fetch }}', ['values', 'dsns']],
  ['a name in set that is partly computed', 'set:\n- name: db.{{ .key }}\n  value: {{ fetch }}', ['value', 'db']],
  ['no such line', 'open: {{ .Values.open }}', []],
  ['Windows line ends', 'open: 1\r\ntokens:\r\n  - {{ fetch }}\r\n', ['tokens']],
])('finds the keys that a secret reaches through %s', (_, template, keys) => {
  expect(keysMarkedBy(['fetch'], template)).toEqual(keys);
});

test.each([
  ['db.dsn', 'dsn'],
  ['db.dsns[0]', 'dsns'],
  ['annotations.example\\.com/dsn', 'example.com/dsn'],
])('the name %s in set ends in the key %s', (name, key) => {
  expect(keyOfSetName(name)).toEqual([key]);
});

test('names the files that a template reads', () => {
  expect(filesReadBy('a: {{ readFile "a.txt" }}\nb: {{ readFile `b.txt` }}\nc: {{ readFile $c }}')).toEqual([
    'a.txt',
    'b.txt',
  ]);
});
