// Which source files of the minified bundle a run has executed.
import fs from 'node:fs';
import Module, { SourceMap } from 'node:module';
import path from 'node:path';
import { KPLAN } from './programs.js';

const BUNDLE = path.join(path.dirname(KPLAN), 'programs.js');

/** The middle of each function that ran, as an offset in the bundle, from a folder that NODE_V8_COVERAGE has filled. */
function functionsRun(coverageFolder) {
  const wrapperLength = Module.wrap('\0').indexOf('\0');
  return fs
    .readdirSync(coverageFolder)
    .flatMap((file) => JSON.parse(fs.readFileSync(path.join(coverageFolder, file))).result)
    .filter(({ url }) => url.endsWith('programs.js'))
    .flatMap((script) => script.functions.map(({ ranges }) => ranges[0]))
    .filter(({ count, startOffset }) => count > 0 && startOffset >= wrapperLength)
    .map(({ startOffset, endOffset }) => Math.floor((startOffset + endOffset) / 2) - wrapperLength);
}

export function sourcesRun(coverageFolder) {
  const lineStarts = [...fs.readFileSync(BUNDLE, 'latin1').matchAll(/^/gm)].map(({ index }) => index);
  const map = new SourceMap(JSON.parse(fs.readFileSync(`${BUNDLE}.map`)));
  const sourceAt = (offset) => {
    const line = lineStarts.findLastIndex((start) => start <= offset);
    return map.findEntry(line, offset - lineStarts[line]).originalSource;
  };
  return [...new Set(functionsRun(coverageFolder).map(sourceAt))];
}
