import { FORMATS } from '../../report/options.js';

/** Whether kubectl diff is the caller: it names two folders of its own, ahead of any words in KUBECTL_EXTERNAL_DIFF. */
export function isExternalDiff(argv: readonly string[]): boolean {
  return argv.some((word, at) => /[\\/]LIVE-\w+$/.test(word) && /[\\/]MERGED-\w+$/.test(argv[at + 1] ?? ''));
}

/** A plugin's words as kplan's. It has no place before the tool's name, so there `-o` with a format of kplan's is kplan's. */
export function pluginArguments(tool: 'helm' | 'kubectl', argv: readonly string[]): string[] {
  const leading: string[] = [];
  const words: string[] = [];
  for (let at = 0; at < argv.length; at++) {
    const word = argv[at] ?? '';
    const joined = /^(?:-o=?|--output=|--output$)(.*)$/.exec(word)?.[1];
    const value = joined === '' ? argv[at + 1] : joined;
    const format = FORMATS.find((known) => known === value);
    if (!format) {
      words.push(word);
      continue;
    }
    leading.push(`--output=${format}`);
    if (joined === '') at++;
  }
  return words.join() === '--version' ? words : [...leading, tool, ...words];
}

/** Like `kubectl diff`, `kubectl plan -f FILE` previews an apply. */
export function withKubectlVerb(argv: readonly string[]): readonly string[] {
  const isVerb = (word: string, at: number): boolean =>
    /^(apply|create|replace|delete)$/.test(word) &&
    !/^-(R?[fkn]|-filename|-kustomize|-namespace)$/.test(argv[at - 1] ?? '');
  return argv[0]?.startsWith('-') && argv[0] !== '--version' && !argv.some(isVerb) ? ['apply', ...argv] : argv;
}
