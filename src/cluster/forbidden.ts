import { KplanError } from '../objects/errors.js';

/** For a read that the plan can do without: undefined if it is forbidden. Any other failure still throws. */
export async function unlessForbidden<T>(read: Promise<T>): Promise<T | undefined> {
  try {
    return await read;
  } catch (error) {
    if (error instanceof KplanError && error.code === 'forbidden') return undefined;
    throw error;
  }
}
