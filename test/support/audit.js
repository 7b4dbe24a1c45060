// What an audited API server was asked to do.
import fs from 'node:fs';

const READS = ['get', 'list', 'watch'];

/** Starts listening. The function returned gives the requests since, as `{ user, verb, url, resource, agent }`. */
export function watchRequests({ auditLog }) {
  const from = fs.statSync(auditLog).size;
  return () => {
    const bytes = Buffer.alloc(fs.statSync(auditLog).size - from);
    const file = fs.openSync(auditLog);
    fs.readSync(file, bytes, 0, bytes.length, from);
    fs.closeSync(file);
    // What follows the last newline is nothing, or a line still being written.
    const events = bytes.toString().split('\n').slice(0, -1).map(JSON.parse);
    return events.map(({ user, verb, requestURI, objectRef, userAgent }) => ({
      user: user.username,
      verb,
      url: requestURI,
      resource: objectRef?.resource,
      agent: userAgent,
    }));
  };
}

/** Whether a request would store something if it were allowed. A DELETE always counts: its body can undo `dryRun`. */
export function isWrite({ verb, url }) {
  if (READS.includes(verb)) return false;
  return verb.startsWith('delete') || new URL(url, 'https://server').searchParams.get('dryRun') !== 'All';
}
