import type { Progress } from '../host/host.js';
import { visible } from '../report/visible.js';

const QUIET_MS = 1000;
const FRAME_MS = 100;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const BAR_WIDTH = 24;
const ERASE_LINE = '\r\x1b[K';

interface ProgressLine {
  update(progress: Progress): void;
  /** Erases the line until the next update. */
  clear(): void;
}

function describeProgress({ activity, done, total }: Progress): string {
  if (done === undefined || !total) return visible(activity);
  const filled = Math.round((BAR_WIDTH * done) / total);
  return `${visible(activity)} [${'#'.repeat(filled).padEnd(BAR_WIDTH, '-')}] ${done}/${total}`;
}

/** One line on a terminal, which appears only once the wait is long enough to wonder about. */
export function progressLine(terminal: { readonly columns: number; write(text: string): unknown }): ProgressLine {
  let latest: Progress = { activity: '' };
  let timer: NodeJS.Timeout | undefined;
  let frame = 0;
  const draw = (): void => {
    const line = `${SPINNER.charAt(frame++ % SPINNER.length)} ${describeProgress(latest)}`;
    terminal.write(ERASE_LINE + line.slice(0, (terminal.columns || 80) - 1));
    timer = setTimeout(draw, FRAME_MS).unref();
  };
  return {
    update(progress) {
      latest = progress;
      timer ??= setTimeout(draw, QUIET_MS).unref();
    },
    clear() {
      clearTimeout(timer);
      if (frame > 0) terminal.write(ERASE_LINE);
      timer = undefined;
      frame = 0;
    },
  };
}
