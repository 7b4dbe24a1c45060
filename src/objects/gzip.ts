import { gunzipSync } from 'node:zlib';
import { KplanError, messageOf, systemCodeOf } from './errors.js';
import { limitExceeded, LIMITS, mebibytes } from './limits.js';

export function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b && bytes[2] === 0x08;
}

/** Decompresses within the limit. `source` names the data in errors. */
export function gunzip(bytes: Uint8Array, source: string): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: LIMITS.decompressedBytes });
  } catch (error) {
    if (systemCodeOf(error) === 'ERR_BUFFER_TOO_LARGE') {
      throw limitExceeded(source, `${mebibytes(LIMITS.decompressedBytes)} once decompressed`);
    }
    throw new KplanError('damaged-data', `${source}: damaged gzip data (${messageOf(error)})`, { cause: error });
  }
}
