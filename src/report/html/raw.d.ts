/** A file's text. Vitest knows this suffix, and scripts/build.mjs teaches it to the bundler. */
declare module '*?raw' {
  const text: string;
  export default text;
}

/** A script for the browser, bundled into one text by scripts/lib/page-script.mjs. */
declare module '*?script' {
  const text: string;
  export default text;
}
