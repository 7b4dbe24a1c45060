import { expect, test } from 'vitest';
import { filesReadBy, keysMarkedBy } from '../../../src/orchestrators/helmfile/template-keys.js';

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
  ['no such line', 'open: {{ .Values.open }}', []],
  ['Windows line ends', 'open: 1\r\ntokens:\r\n  - {{ fetch }}\r\n', ['tokens']],
])('finds the keys that a secret reaches through %s', (_, template, keys) => {
  expect(keysMarkedBy(['fetch'], template)).toEqual(keys);
});

test('names the files that a template reads', () => {
  expect(filesReadBy('a: {{ readFile "a.txt" }}\nb: {{ readFile `b.txt` }}\nc: {{ readFile $c }}')).toEqual([
    'a.txt',
    'b.txt',
  ]);
});
