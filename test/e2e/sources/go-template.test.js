import { describe, expect, test } from 'vitest';
import { batchingRenderer } from '../../../src/sources/go-template/batch.js';
import { renderTemplates } from '../../../src/sources/go-template/render.js';
import { testHost } from '../../support/host.js';
import { toolchain } from '../../support/programs.js';

const data = {
  Cluster: { metadata: { name: 'eu-1', labels: { env: 'prod' } }, spec: { cidrs: ['a', 'b'], none: null } },
  numbers: { big: 10_000_000, huge: 9007199254740993n, half: 0.5 },
  text: 'naïve "quotes" \\ }} {{ \n 🙂',
  MgmtResources: {
    Map: { kind: 'ConfigMap', metadata: { name: 'm', uid: 'u', resourceVersion: '1' }, data: { a: '1', b: '2' } },
  },
};
const MAP = 'kind: ConfigMap\nmetadata:\n  name: m';

const RENDERS = [
  ['plain text', 'plain text'],
  ['{{ .Cluster.metadata.name | upper }}', 'EU-1'],
  ['{{.numbers.big}} {{ .numbers.huge }} {{ .numbers.half }}', '10000000 9007199254740993 0.5'],
  ['{{ toJson .numbers }}', '{"big":10000000,"half":0.5,"huge":9007199254740993}'],
  ['{{ if eq .numbers.big 10000000 }}same{{ end }}', 'same'],
  ['{{ .text }}', data.text],
  ['{{ range $i, $c := .Cluster.spec.cidrs }}{{ $i }}{{ $c }}{{ $.numbers.half }} {{ end }}', '0a0.5 1b0.5 '],
  ['{{ with .Cluster.metadata }}{{ .labels.env }}{{ end }}', 'prod'],
  ['{{ $m:=.Cluster.metadata }}{{ $m.name }}', 'eu-1'],
  ['{{ .Cluster.spec.none }} {{ .Cluster.spec.none | default "x" }}', '<no value> x'],
  ['{{ index .Cluster.metadata.labels "absent" }}', '<no value>'],
  ['{{ if false }}{{ .absent }}{{ end }}{{ and false .absent }}', 'false'],
  ['{{ (semver "1.2.3").Minor }} {{ (toDate "2006" "2020").Format "06" }} {{ (split "." "a.b")._1 }}', '2 20 b'],
  ['a {{- /* .absent env */ -}} b {{ ".absent env }}" }} {{ `lookup` }} {{ 1.5 }}', 'ab .absent env }} lookup 1.5'],
  ['{{ define "x" }}one {{ .name }}{{ end }}{{ template "x" .Cluster.metadata }}', 'one eu-1'],
  ['{{ define "x" -}} two {{ getField "Map" "data.a" }}{{ end }}{{ template "x" }}', 'two 1'],
  ['{{ (getResource "Map").data.a }} {{ "Map" | getResource | len }} {{ if getResource "No" }}x{{ end }}', '1 3 '],
  ['{{ copy "Map" }}|{{ copy "No" }}', `data:\n  a: "1"\n  b: "2"\n${MAP}|`],
  ['{{ getField "Map" "data.b" | quote }}{{ getField "Map" "data.x.y" }}{{ getField "No" "a" }}', '"2"'],
  ['{{ removeField "Map" "data" }} {{ hasKey .MgmtResources.Map "data" }}', `${MAP} false`],
  ['{{ $_ := removeField "Map" "data" }}{{ setField "Map" "x.z" 3 }}', `${MAP}\nx:\n  z: 3`],
  ['{{ (chainRemoveField (chainSetField (getResource "Map") "data.c" 3) "data.a").data }}', 'map[b:2 c:3]'],
];

const FAILS = [
  ['\n{{ .Cluster.metadata.labels.zone }}', 't:2: .Cluster.metadata.labels.zone: map has no entry for key "zone"'],
  ['{{ .Cluster.status.ready | default 1 }}', 't:1: .Cluster.status.ready: map has no entry for key "status"'],
  ['{{ $c := .Cluster }}{{ if $c.x }}{{ end }}', 't:1: $c.x: map has no entry for key "x"'],
  ['{{ (getResource "Map").spec }}', 't:1: .spec: map has no entry for key "spec"'],
  ['\n\n{{ nosuch 1 }}', 't:3: function "nosuch" not defined'],
  ['{{ fail "no luck" }}', 't: no luck'],
  ['\n{{ index .Cluster.spec.cidrs 5 }}', 't:2: error calling index: index out of range: 5'],
  ['{{ getField "Map" }}', 't: wrong number of args for getField: want 2'],
  ['{{ if true }}', 't:1: unexpected EOF'],
  ['{{ env "HOME" }}', 't:1: kplan does not evaluate "env"'],
  ['{{ "$HOME" | expandenv }}', 't:1: kplan does not evaluate "expandenv"'],
  ['{{ getHostByName "localhost" }}', 't:1: kplan does not evaluate "getHostByName"'],
  ['{{ lookup "v1" "Secret" "" "" }}', 't:1: function "lookup" not defined'],
  ['{{ tpl "x" . }}', 't:1: function "tpl" not defined'],
];

const template = (text) => ({ text, data, source: 't', hasResourceFunctions: true });

describe.each([3, 4])('with Helm %i', (major) => {
  const host = testHost({ env: { PATH: toolchain().paths[major] } });

  test('each template of a batch gives its own text or its own error', async () => {
    const rows = [...RENDERS, ...FAILS];
    const results = await renderTemplates(
      rows.map(([text]) => template(text)),
      host,
    );
    expect(results.map((result, index) => [rows[index][0], result.message ?? result])).toEqual(rows);
    expect(results.filter((result) => result instanceof Error)).toHaveLength(FAILS.length);
  });

  test('separate calls settle separately, and only Sveltos templates have its functions', async () => {
    const render = batchingRenderer(host);
    const copy = template('{{ copy "No" }}');
    const [good, bad] = await Promise.allSettled([render(copy), render({ ...copy, hasResourceFunctions: false })]);
    expect(good.value).toBe('');
    expect(bad.reason.message).toBe('t:1: function "copy" not defined');
  });
});
