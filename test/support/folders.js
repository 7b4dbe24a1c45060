// Files for a test to work on.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';

/** Objects as a YAML stream. JSON is YAML, so no writer of ours stands between a test and the real tools. */
export function stream(objects) {
  return objects.map((object) => `---\n${JSON.stringify(object, undefined, 2)}\n`).join('');
}

/**
 * Writes `{ 'relative/path': content }` under a folder, and returns the folder. Content is text, bytes, an object or a
 * list of objects. Text that starts with `#!` is made executable.
 */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(folder, name);
    const isRaw = typeof content === 'string' || content instanceof Uint8Array;
    const encode = Array.isArray(content) ? stream : (value) => JSON.stringify(value, undefined, 2);
    const data = isRaw ? content : encode(content);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, data, { mode: String(data).startsWith('#!') ? 0o755 : 0o644 });
  }
  return folder;
}

/** A folder holding `files`, removed when the running test ends. */
export function tempFolder(files = {}) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'test-')));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true }));
  return writeFiles(folder, files);
}

/** The files of a chart in `folder`, for `writeFiles`. `templates` is one template's content, or a list of objects. */
export function chartFiles(folder, templates, { name = 'app', version = '1.0.0', values = {} } = {}) {
  return {
    [`${folder}/Chart.yaml`]: { apiVersion: 'v2', name, version },
    [`${folder}/values.yaml`]: values,
    [`${folder}/templates/all.yaml`]: templates,
  };
}
