import path from 'node:path';
import pLimit from 'p-limit';
import type { Host } from '../../host/host.js';
import { runProgram } from '../../host/programs.js';
import { withTempFolder, writePrivate } from '../../host/temporary.js';
import { hasCode, KplanError } from '../../objects/errors.js';
import { parseManifests } from '../../objects/manifests.js';
import { describeRef, refOf } from '../../objects/object.js';
import { toYaml } from '../../objects/yaml-write.js';
import type { Overlay } from './rebase.js';

const AT_ONCE = 4;

/** Runs ytt rules with the `ytt` on the PATH, given the same files as the copy of ytt inside kapp. */
export function yttOverlay(host: Host): Overlay {
  const limit = pLimit(AT_ONCE);
  let isMissing = false;
  const evaluate: Overlay = ({ overlay, where }, sources, isMasked) =>
    withTempFolder(host, async (folder) => {
      const file = (name: string, text: string): string => writePrivate(path.join(folder, name), text);
      const args = [
        `--file=${file('resource.yml', toYaml(sources._current))}`,
        `--file=${file('overlay.yml', overlay)}`,
        `--data-values-file=${file('values.yml', toYaml(sources))}`,
      ];
      const { status, stdout, stderr } = await runProgram({ command: 'ytt', args, ifMissing: '' }, host);
      const [result] = status === 0 ? parseManifests(stdout, `the result of ${where}`) : [];
      if (result) return result.object;
      // ytt quotes the values that it trips over.
      const said = isMasked ? '' : `: ${stderr.trim() || 'it gave no object'}`;
      throw new KplanError('ytt-failed', `${where}: ytt failed on ${describeRef(refOf(sources.new))}${said}`, {
        hint: 'kapp runs the same overlay, and would stop here too.',
      });
    });
  return (rule, sources, isMasked) =>
    limit(async () => {
      try {
        return isMissing ? undefined : await evaluate(rule, sources, isMasked);
      } catch (error) {
        isMissing = hasCode(error, 'program-not-found');
        if (!isMissing) throw error;
        return undefined;
      }
    });
}
