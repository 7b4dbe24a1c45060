import { expect, test } from 'vitest';
import { isSelfContained } from '../../../src/tools/helm/render/template-text.js';

test.each([
  'a lookup of .Capabilities, in plain text',
  '{{ .Values.a | quote }} {{ $.Release.Name }} {{ .Release.IsUpgrade }} {{ add 1.5 2 }}',
  '{{ "{{" }} lookup {{ `}} tpl` }} {{/* lookup . }} */}}',
  '{{ include "labels" . | nindent 4 }}{{- template "x" $ -}}',
  '{{ with .Values.a }}{{ if true }}{{ toYaml . }}{{ else }}{{ . }}{{ end }}{{ end }}',
  '{{ range $key, $value := .Values.a }}{{ $key }}{{ . }}{{ end }}',
])('self-contained: %s', (template) => {
  expect(isSelfContained(template)).toBe(true);
});

test.each([
  '{{ lookup "v1" "Secret" "" "" }}',
  '{{ printf "}}" (lookup "v1" "Secret" "" "") }}',
  '{{ .Capabilities.KubeVersion }}',
  '{{ .Release.Revision }}',
  '{{ toYaml .Release }}',
  '{{ tpl .Values.a . }}',
  '{{ toJson . | sha256sum }}',
  '{{ index . "Capabilities" }}',
  '{{ with . }}{{ toJson . }}{{ end }}',
  '{{ with .Values.a }}{{ toJson $ }}{{ end }}',
  '{{ with .Values.a }}{{ else }}{{ toJson . }}{{ end }}',
  '{{ with .Values.a }}{{ else if true }}{{ toJson . }}{{ end }}',
  '{{ with .Values.a }}{{ if true }}{{ end }}{{ end }}{{ toJson . }}',
  '{{ include "x" (dict "root" .) }}',
  '{{ define "x" }}{{ toJson . }}{{ end }}',
])('not self-contained: %s', (template) => {
  expect(isSelfContained(template)).toBe(false);
});
