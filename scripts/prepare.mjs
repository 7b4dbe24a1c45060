// What npm runs before it packs the project, or installs it from a folder or a git URL.
import fs from 'node:fs';
import path from 'node:path';
import { installIfMissing } from './lib/dependencies.mjs';
import { ROOT } from './lib/project.mjs';

/**
 * For `npm install --global GIT_URL`, npm runs a second install inside its temporary clone, and that one is global too:
 * it links the package's place to the clone. npm would then unpack through the link, and delete the clone.
 * The link also displaces any dependency unpacked so far, which is why package.json bundles the only one.
 */
function undoLinkToClone({ npm_config_global_prefix: prefix = '', _PACOTE_NO_PREPARE_: isInnerInstall }) {
  if (isInnerInstall || !path.basename(ROOT).startsWith('git-clone')) return;
  const place = path.join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'kplan');
  if (!fs.existsSync(place) || fs.realpathSync(place) !== fs.realpathSync(ROOT)) return;
  fs.unlinkSync(place);
  fs.mkdirSync(place);
}

installIfMissing();
process.argv.push('--types');
await import('./build.mjs');
undoLinkToClone(process.env);
