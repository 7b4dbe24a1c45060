import fs from 'node:fs';
import { fileError } from '../host/files.js';
import { systemCodeOf } from '../objects/errors.js';

/** A path that leads through a file, as `app.yaml/x` does, is no folder. One that cannot be looked at is an error. */
export function isFolder(location: string): boolean {
  try {
    return fs.statSync(location).isDirectory();
  } catch (error) {
    const code = systemCodeOf(error);
    if (code === 'ENOENT' || code === 'ENOTDIR') return false;
    throw fileError(location, error);
  }
}
