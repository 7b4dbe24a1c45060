// Runs `helmfile diff` with a recorder in helm's place. helmfile then says, for each release, the very chart and values.
import fs from 'node:fs';
import path from 'node:path';
import type { Host } from '../../host/host.js';
import { checkRunsScripts } from '../../host/programs.js';
import { writePrivate } from '../../host/temporary.js';
import { NO_DIFF_ARGS, type HelmCall } from './calls.js';
import { diffFlagsOf, type HelmfileCommand } from './flags.js';
import { helmfileError, runHelmfile } from './program.js';
import { decryptedTextsOf } from './secrets.js';

interface Recording {
  readonly calls: readonly HelmCall[];
  /** The text of each file that helm-secrets has decrypted. */
  readonly decrypted: readonly string[];
}

interface RecorderSetting {
  /** Private, and kept until the releases are rendered. */
  readonly folder: string;
  readonly helm: string;
  /** A `cleanup` hook may remove any chart. */
  readonly copiesEveryChart: boolean;
  /** Where Helm looks for plugins, if it finds no `diff` there. helmfile asks for that one's version. */
  readonly rootsWithoutDiff: readonly string[] | undefined;
}

/**
 * It notes `diff` and `list`, passes on only what cannot write to a cluster, and refuses all else. To `list` it says
 * that the release is installed, so that helmfile skips no diff. `@{` stands for the shell's dollar and brace, which
 * JavaScript would take for its own.
 */
const RECORDER = String.raw`#!/bin/sh
[ -z "$KPLAN_PLUGINS" ] || export HELM_PLUGINS="$KPLAN_PLUGINS"
verb= object= skips=
for word; do
  if [ -n "$skips" ]; then skips=; continue; fi
  case $word in
    --kubeconfig | --kube-context) skips=1 ;;
    -*) ;;
    *) if [ -z "$verb" ]; then verb=$word; elif [ -z "$object" ]; then object=$word; else chart=$word; break; fi ;;
  esac
done
case $verb in
  diff | list) ;;
  secrets)
    text=$(mktemp "$KPLAN_RECORDS/decrypted.XXXXXXXX") && "$KPLAN_HELM" "$@" > "$text" || exit
    exec cat "$text" ;;
  dependency)
    # With none to build, Helm would only start and stop.
    [ -f "$chart/Chart.yaml" ] && [ ! -f "$chart/requirements.yaml" ] && ! grep -q dependencies "$chart/Chart.yaml" && exit
    exec "$KPLAN_HELM" "$@" ;;
  version | env | repo | registry | pull | fetch | show | template) exec "$KPLAN_HELM" "$@" ;;
  *) echo "kplan does not let helmfile run: helm $verb" >&2; exit 1 ;;
esac

call=$(mktemp -d "$KPLAN_RECORDS/call.XXXXXXXX") || exit
count=0 last= before_last=
{
  printf '%s\0' "$PWD"
  for word; do
    count=$((count + 1)) noted=$word copy=$call/$count
    if [ "$last" = --values ]; then
      cp "$word" "$copy" 2> /dev/null && noted=$copy
    elif [ "$last" = --set-file ]; then
      cp "@{word#*=}" "$copy" 2> /dev/null && noted=@{word%%=*}=$copy
    elif [ "$before_last" = --allow-unreleased ]; then
      case $KPLAN_COPIES_CHARTS$word in /*) cp -RL "$word" "$copy" 2> /dev/null && noted=$copy ;; esac
    fi
    printf '%s\0' "$noted"
    before_last=$last last=$word
  done
} > "$call/words"
[ "$verb" = diff ] || printf 'NAME\ninstalled\n'
`.replaceAll('@{', '${');

export async function recordCalls(command: HelmfileCommand, setting: RecorderSetting, host: Host): Promise<Recording> {
  checkRunsScripts('kplan helmfile', 'Run it in WSL, or in a container.');
  const { folder, helm, copiesEveryChart, rootsWithoutDiff } = setting;
  const recorder = writePrivate(path.join(folder, 'helm'), RECORDER);
  fs.chmodSync(recorder, 0o700);
  const flags = [
    ...diffFlagsOf(command),
    { name: 'helm-binary', value: recorder },
    { name: 'diff-args', value: `--${NO_DIFF_ARGS}` },
  ];
  const env = {
    KPLAN_RECORDS: folder,
    KPLAN_HELM: helm,
    // A whole path is copied in any case: it may be one of helmfile's temporary folders.
    KPLAN_COPIES_CHARTS: copiesEveryChart ? '/' : '',
    ...(rootsWithoutDiff && withDiffPlugin(rootsWithoutDiff, folder)),
  };
  const finished = await runHelmfile({ form: 'diff', flags, env }, host);
  const recording = readRecording(folder);
  if (finished.status !== 0) throw helmfileError(finished, decryptedTextsOf(recording.decrypted), host);
  return recording;
}

function withDiffPlugin(roots: readonly string[], folder: string): Record<string, string> {
  const root = path.join(folder, 'plugins');
  writePrivate(path.join(root, 'diff', 'plugin.yaml'), 'name: diff\nversion: 3.15.11\n');
  return { HELM_PLUGINS: [...roots, root].join(path.delimiter), KPLAN_PLUGINS: roots.join(path.delimiter) };
}

function readRecording(folder: string): Recording {
  const filesLike = (prefix: string): string[] =>
    fs.readdirSync(folder).flatMap((name) => (name.startsWith(prefix) ? [path.join(folder, name)] : []));
  const calls = filesLike('call.').map((call) => {
    const [cwd = '', ...words] = fs.readFileSync(path.join(call, 'words'), 'utf8').split('\0').slice(0, -1);
    return { cwd, words };
  });
  return { calls, decrypted: filesLike('decrypted.').map((file) => fs.readFileSync(file, 'utf8')) };
}
