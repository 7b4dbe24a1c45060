// Shares one screen among the digest's topics. What finds no room is counted.
import { keyOf } from '../../objects/object.js';
import type { Entry } from './entries.js';
import { entryLines, marginOf } from './layout.js';

interface Heading {
  /** Empty for a line that speaks for itself. */
  readonly label: string;
  readonly tone: 'grave' | 'notice' | 'plain';
  /** No other part of the outline has its entries, so a format must also give those that are counted. */
  readonly isOnlyHere?: true;
}

export interface WholeTopic extends Heading {
  readonly entries: readonly Entry[];
  readonly isNeverCut?: true;
}

export interface Topic extends Heading {
  readonly shown: readonly Entry[];
  readonly counted: readonly Entry[];
}

/** How many entries a topic may add each time that its turn comes. */
const TURNS = { grave: 3, notice: 1, plain: 1 };

/** Each topic keeps its first entry, even where that takes more than the `room`. */
export function fitted(topics: readonly WholeTopic[], room: number): Topic[] {
  const margin = marginOf(topics.map(({ label }) => label));
  const linesOf = ({ entries }: WholeTopic, count: number): number => {
    const lines = entries.slice(0, count).flatMap((entry) => entryLines(entry, margin));
    return lines.length + Number(count < entries.length);
  };
  const shares = topics.map((topic) => ({ topic, count: topic.isNeverCut ? topic.entries.length : 1 }));
  const round = shares.flatMap((share) => Array.from({ length: TURNS[share.topic.tone] }, () => share));
  let left = room - shares.reduce((sum, { topic, count }) => sum + linesOf(topic, count), 0);
  for (let isGrowing = true; isGrowing;) {
    isGrowing = false;
    for (const share of round) {
      const { topic, count } = share;
      if (count === topic.entries.length) continue;
      const cost = linesOf(topic, count + 1) - linesOf(topic, count);
      if (cost > Math.max(0, left)) continue;
      left -= cost;
      share.count++;
      isGrowing = true;
    }
  }
  return shares.map(({ topic: { entries, isNeverCut, ...heading }, count }) => ({
    ...heading,
    shown: entries.slice(0, count),
    counted: entries.slice(count),
  }));
}

/** `and 4 more`, with the objects that those entries stand for where they are more. */
export function countedText({ counted }: Topic): string {
  const objects = new Set(counted.flatMap((entry) => entry.objects.map(keyOf))).size;
  return `and ${counted.length} more${objects > counted.length ? `, for ${objects} objects` : ''}`;
}
