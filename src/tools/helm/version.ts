import { runHelm } from '../../host/helm.js';
import type { Host } from '../../host/host.js';
import { KplanError } from '../../objects/errors.js';

interface HelmVersion {
  readonly major: number;
  readonly minor: number;
  readonly patch: number;
}

/** `--dry-run=server` came with 3.13. */
const OLDEST_MINOR = 13;

export async function helmVersion(host: Host): Promise<HelmVersion> {
  const { stdout, stderr } = await runHelm({ form: 'version' }, host);
  const [, major = NaN, minor = NaN, patch] = (/^v?(\d+)\.(\d+)(?:\.(\d+))?/m.exec(stdout) ?? []).map(Number);
  if (major >= 4 || (major === 3 && minor >= OLDEST_MINOR)) return { major, minor, patch: patch || 0 };
  const found = (stdout || stderr).trim().split('\n')[0];
  const message = `kplan needs Helm 3.${OLDEST_MINOR} or later, but "helm version" says: ${found}`;
  throw new KplanError('unsupported-helm', message, { hint: 'Upgrade Helm, or name another in HELM_BIN.' });
}

/** Whether Helm goes on over an object that exists, though the last revision lacks it. 4.0.5 was ahead of 4.1. */
export function writesOverStrays({ major, minor, patch }: HelmVersion): boolean {
  if (major !== 4) return major > 4;
  return minor >= 2 || (minor === 0 && patch >= 5);
}
