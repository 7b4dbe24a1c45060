/** A file's text. Vitest knows this suffix, and scripts/build.mjs teaches it to the bundler. */
declare module '*?raw' {
  const text: string;
  export default text;
}
