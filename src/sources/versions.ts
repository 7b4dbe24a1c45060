import semver from 'semver';

/** npm's semver has no `!=`, so such terms are taken out and checked apart. */
const EXCLUSION = /!=\s*([^\s,]+)/g;

/** The highest of the versions within a range, as Go's Masterminds/semver reads both. Undefined if there is none. */
export function highestIn(range: string, versions: readonly string[]): string | undefined {
  if (versions.includes(range)) return range;
  const alternatives = (range || '*').split('||').map((alternative) => {
    const excluded = [...alternative.matchAll(EXCLUSION)].map(([, version = '']) => version);
    return { wanted: alternative.replace(EXCLUSION, '').replaceAll(',', ' ').replace(/~>/g, '~'), excluded };
  });
  const fits = (version: semver.SemVer): boolean =>
    alternatives.some(({ wanted, excluded }) => {
      // A range that names any pre-release admits those of every version.
      const options = { includePrerelease: /\d-[\da-z]/i.test(wanted) };
      return semver.satisfies(version, wanted, options) && !excluded.some((other) => semver.satisfies(version, other));
    });
  const candidates = versions.flatMap((text) => {
    const version = /^v?\d+(\.\d+)?$/.test(text) ? semver.coerce(text) : semver.parse(text);
    return version && fits(version) ? [{ text, version }] : [];
  });
  return candidates.sort((a, b) => semver.compareBuild(b.version, a.version))[0]?.text;
}
