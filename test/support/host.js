/** A `Host` for calling the source directly, with nothing of the real process in it. */
export function testHost({ env, ...fields } = {}) {
  return {
    env: { PATH: process.env.PATH, HOME: '/nonexistent', XDG_CACHE_HOME: '/dev/null', ...env },
    cwd: '/',
    signal: new AbortController().signal,
    readStdin: async () => new Uint8Array(),
    interactive: false,
    progress() {},
    ...fields,
  };
}
