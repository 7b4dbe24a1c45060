import type { Command } from './command.js';
import { COMMANDS } from './commands.js';

export function overallHelp(): string {
  const commands = Object.entries(COMMANDS).map(([name, { summary }]) => `  ${name.padEnd(16)}${summary}\n`);
  return `Usage: kplan [options] COMMAND …\n\n${commands.join('')}`;
}

export function commandHelp({ usage, description }: Command): string {
  return `${usage.map((line) => `Usage: kplan ${line}\n`).join('')}\n${description}\n`;
}
