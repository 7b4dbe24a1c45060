import fs from 'node:fs';
import path from 'node:path';
import type { Host } from '../host/host.js';
import { sourceIntent } from '../intent/from-manifests.js';
import type { Intent } from '../intent/step.js';
import { readManifests } from '../sources/files.js';
import type { ChartSettings, ManifestSet } from './helm/render/offline.js';

export interface FilesRequest {
  readonly before: string;
  readonly after: string;
  /** For charts. */
  readonly chart: ChartSettings;
}

/** Compares two files, folders, kustomizations or charts. */
export async function filesIntent({ before, after, chart }: FilesRequest, host: Host): Promise<Intent> {
  const [old, next] = await Promise.all([readManifestSet(before, chart, host), readManifestSet(after, chart, host)]);
  return { ...sourceIntent(old.manifests, next.manifests), secrets: [...(old.secrets ?? []), ...(next.secrets ?? [])] };
}

async function readManifestSet(location: string, chart: ChartSettings, host: Host): Promise<ManifestSet> {
  const holds = (...names: string[]): boolean =>
    names.some((name) => fs.existsSync(path.resolve(host.cwd, location, name)));
  // The code for Helm and kustomize is loaded only where needed, so that plain files are compared sooner.
  if (holds('Chart.yaml') || location.endsWith('.tgz')) {
    return (await import('./helm/render/offline.js')).renderChart(location, chart, host);
  }
  if (holds('kustomization.yaml', 'kustomization.yml', 'Kustomization')) {
    return { manifests: await (await import('../sources/kustomize.js')).buildKustomization(location, host) };
  }
  return { manifests: await readManifests([location], { recursive: true }, host) };
}
