// What source-controller leaves out of an artifact. Pure.
import path from 'node:path';
import ignore from 'ignore';
import type { Tree } from '../../../gitops/tree.js';
import { decodeText } from '../../../objects/text.js';

export const IGNORE_FILE = '.sourceignore';

const OF_GIT = ['.git/', '.gitignore', '.gitmodules', '.gitattributes'];
/** These hold only for a source that has no pattern of its own. */
const USUAL = `*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml .gitlab-ci.yml
  appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml codeship-steps.yml **/.goreleaser.yml **/.sops.yaml
  **/.flux.yaml`.split(/\s+/);

export function withoutIgnored(tree: Tree, ofSpec: string | undefined): Tree {
  const files = [...tree.names].filter((name) => path.posix.basename(name) === IGNORE_FILE);
  const patternsOf = (file: string): string[] =>
    patternsIn(decodeText(tree.read(file))).map((pattern) => under(path.posix.dirname(file), pattern));
  const outermostFirst = files.toSorted((a, b) => a.length - b.length);
  const own = [...outermostFirst.flatMap(patternsOf), ...patternsIn(ofSpec ?? '')];
  // Unlike Git, it lets a pattern bring back a file whose folder is left out. So the last that matches decides.
  const rules = [...OF_GIT, ...(own.length > 0 ? own : USUAL)].toReversed().map((pattern) => ({
    keeps: pattern.startsWith('!'),
    matcher: ignore({ ignorecase: false, allowRelativePaths: true }).add(pattern.replace(/^!/, '')),
  }));
  const anyLeavesOut = ignore({ ignorecase: false, allowRelativePaths: true }).add(
    rules.flatMap(({ keeps, matcher }) => (keeps ? [] : [matcher])),
  );
  const isKept = (name: string): boolean =>
    !anyLeavesOut.ignores(name) || rules.find(({ matcher }) => matcher.ignores(name))?.keeps === true;
  return { names: new Set([...tree.names].filter(isKept)), read: tree.read };
}

function patternsIn(text: string): string[] {
  return text.split(/\r?\n/).filter((line) => line.trim() !== '' && !line.startsWith('#'));
}

/** A pattern of a file in this folder, as one for the root. */
function under(folder: string, pattern: string): string {
  if (folder === '.') return pattern;
  const [, negation = '', rest = ''] = /^(!?)(.*)$/.exec(pattern) ?? [];
  const isAnchored = rest.replace(/\/$/, '').includes('/');
  return `${negation}/${folder}/${isAnchored ? '' : '**/'}${rest.replace(/^\//, '')}`;
}
