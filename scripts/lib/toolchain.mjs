// The real Kubernetes programs that the tests, the demo and the benchmarks run. See docs/testing.md.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** Programs are missing and cannot be installed. The message says what to do. */
export class MissingTools extends Error {}

const { env } = process;
const CACHE = env.KPLAN_TOOLS_DIR || path.join(env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'kplan-tools');
const INSTALLERS = ['micromamba', 'mamba', 'conda'];

const minorOf = (version) => Number(version.split('.')[1]);
const series = (version) => version.split('.').slice(0, 2).join('.');
const isWithin = (version, wanted) => `${version}.`.startsWith(`${wanted}.`);

/** A version that the environment asks for must be met; otherwise any from `oldest` on will do. */
function versions(asked, { usual, oldest }) {
  const isRecent = (version) => parseInt(version) === parseInt(oldest) && minorOf(version) >= minorOf(oldest);
  return { install: asked || usual, fits: (version) => (asked ? isWithin(version, asked) : isRecent(version)) };
}

const helm = (major, range) => ({
  files: ['helm', `helm${major}`],
  probe: ['version', '--short'],
  package: 'kubernetes-helm',
  ...versions(env[`KPLAN_TEST_HELM${major}`], range),
});

const ofControlPlane = () => ({
  probe: ['--version'],
  package: 'kubernetes-server',
  ...versions(env.KPLAN_TEST_KUBERNETES, { usual: '1.34', oldest: '1.29' }),
});

/** Each is given the programs found before it. */
const PROGRAMS = {
  'kube-apiserver': ofControlPlane,
  'kube-controller-manager': ofControlPlane,
  'kube-scheduler': ofControlPlane,
  etcd: () => ({ probe: ['--version'], package: 'etcd', ...versions(undefined, { usual: '3', oldest: '3.4' }) }),
  kubectl: ({ 'kube-apiserver': server }) => ({
    probe: ['version', '--client'],
    package: 'kubernetes-client',
    ...versions(server ? series(server.version) : env.KPLAN_TEST_KUBERNETES, { usual: '1.34', oldest: '1.29' }),
  }),
  helm3: () => helm(3, { usual: '3.19', oldest: '3.14' }),
  helm4: () => helm(4, { usual: '4', oldest: '4.0' }),
  helmfile: () => ({ probe: ['--version'], package: 'helmfile', ...versions('', { usual: '1', oldest: '1.3' }) }),
  sops: () => ({
    probe: ['--version', '--disable-version-check'],
    package: 'go-sops',
    ...versions('', { usual: '3', oldest: '3.8' }),
  }),
  actionlint: () => ({ probe: ['--version'], package: 'actionlint', ...versions('', { usual: '1', oldest: '1.7' }) }),
};

/** Every program of one of these names in KUBEBUILDER_ASSETS and on the PATH, or else in the given folders. */
export function findPrograms(names, folders = [env.KUBEBUILDER_ASSETS, ...(env.PATH ?? '').split(path.delimiter)]) {
  const files = folders.filter(Boolean).flatMap((folder) => names.map((name) => path.resolve(folder, name)));
  return files.filter((file) => fs.existsSync(file));
}

function firstThatFits(files, { probe, fits }) {
  for (const file of files) {
    const { stdout } = spawnSync(file, probe, { encoding: 'utf8', timeout: 60_000 });
    const version = /\d+\.\d+(\.\d+)?/.exec(stdout ?? '')?.[0];
    if (version && fits(version)) return { file, version };
  }
}

/** Makes a folder appear whole or not at all, even when two runs race. */
function createFolder(folder, fill) {
  if (fs.existsSync(folder)) return;
  const draft = `${folder}.${process.pid}.tmp`;
  fs.mkdirSync(path.dirname(folder), { recursive: true });
  try {
    fill(draft);
    fs.renameSync(draft, folder);
  } catch (error) {
    if (!fs.existsSync(folder)) throw error;
  } finally {
    fs.rmSync(draft, { recursive: true, force: true });
  }
}

function install(installer, spec, prefix) {
  console.error(`Installing ${spec} from conda-forge into ${CACHE}…`);
  const flags = ['create', '--yes', '--override-channels', '--channel', 'conda-forge', '--prefix', prefix];
  const done = spawnSync(installer, [...flags, spec], { encoding: 'utf8' });
  if (done.status === 0) return;
  throw new MissingTools(
    `${path.basename(installer)} could not install ${spec}:\n${done.error ?? (done.stderr || done.stdout).trim()}`,
  );
}

function obtain(name, program) {
  const files = program.files ?? [name];
  const prefix = path.join(CACHE, `${program.package}-${program.install}`);
  const cached = () => firstThatFits(findPrograms(files, [path.join(prefix, 'bin')]), program);
  const present = firstThatFits(findPrograms(files), program) ?? cached();
  const [installer] = INSTALLERS.flatMap((command) => findPrograms([command]));
  if (present || !installer) return present;
  createFolder(prefix, (draft) => install(installer, `${program.package}=${program.install}`, draft));
  return cached();
}

/** A folder of links to exactly these programs, so that no other version on the PATH gets in front. */
function linkFolder(links) {
  const present = Object.entries(links).filter(([, program]) => program);
  const folder = path.join(
    CACHE,
    'bin',
    createHash('sha256').update(JSON.stringify(present)).digest('hex').slice(0, 16),
  );
  createFolder(folder, (draft) => {
    fs.mkdirSync(draft);
    for (const [name, { file }] of present) fs.symlinkSync(file, path.join(draft, name));
  });
  return folder;
}

/**
 * Finds or installs the programs, all of them by default. Throws MissingTools.
 * Gives `programs[name]` as `{ file, version }`, and `paths[3]` and `paths[4]`: a PATH whose `helm` is that version.
 */
export function ensureToolchain(names = Object.keys(PROGRAMS)) {
  const programs = {};
  const missing = [];
  for (const name of Object.keys(PROGRAMS).filter((known) => names.includes(known))) {
    const program = PROGRAMS[name](programs);
    programs[name] = obtain(name, program);
    if (!programs[name]) missing.push(`${program.files?.[0] ?? name} ${program.install}`);
  }
  if (missing.length > 0) {
    throw new MissingTools(
      `These programs are missing: ${missing.join(', ')}.\n` +
        'Put them on the PATH (a second Helm may be named helm3 or helm4) or in KUBEBUILDER_ASSETS,\n' +
        'or install micromamba, mamba or conda, and they will be fetched for you.',
    );
  }
  const { kubectl, helmfile, sops } = programs;
  const pathFor = (major) =>
    [linkFolder({ helm: programs[`helm${major}`], kubectl, helmfile, sops }), env.PATH].join(path.delimiter);
  return { programs, paths: { 3: pathFor(3), 4: pathFor(4) } };
}

/** The minor version of the API server: 34 for 1.34. */
export function kubernetesMinor({ programs }) {
  return minorOf(programs['kube-apiserver'].version);
}
