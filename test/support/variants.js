const crlf = (text) => text.replaceAll('\n', '\r\n');

/** Ways in which people save a file. Each takes the clean YAML and its value. */
export const VARIANTS = {
  CRLF: crlf,
  'a byte-order mark': (text) => `\ufeff${text}`,
  "PowerShell's UTF-16": (text) => Buffer.from(`\ufeff${crlf(text)}`, 'utf16le'),
  'big-endian UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  'empty and comment-only documents': (text) => `# header\n---\n${text}---\n# nothing\n---\n`,
  'no final newline': (text) => `${text}# end`,
  anchors: (text) => `<<: &all\n${text.replace(/^(?=.)/gm, '  ')}`,
  JSON: (_, value) => JSON.stringify(value, undefined, '\t'),
};
