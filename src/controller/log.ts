type Level = 'info' | 'warn' | 'error';
export type Log = (
  level: Level,
  message: string,
  fields?: Readonly<Record<string, string | number | boolean | undefined>>,
) => void;

/** One JSON object a line. */
export function jsonLog(write: (text: string) => void): Log {
  return (level, message, fields) =>
    write(`${JSON.stringify({ time: new Date().toISOString(), level, message, ...fields })}\n`);
}
