/** A test keeps this in step with package.json, which is not read at run time so that start-up stays short. */
export const VERSION = '0.1.0';
