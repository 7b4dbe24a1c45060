// How far a failing command gets.
import { fateOf, type Step } from '../intent/step.js';
import { once } from '../objects/grouping.js';
import { keyOf, type Ref } from '../objects/object.js';
import type { Outcome } from '../plan/types.js';
import { isRefused, type Verdict } from './prediction.js';

/** The steps of one release share their fate, as do those of its recovery, and those that belong to no release. */
function partOf(step: Step): string {
  return `${step.isRecovery ? 'recovery' : 'deploy'} ${fateOf(step) ?? ''}`;
}

/** A recovery waits for its own steps on an object, whatever came of the deploy's. */
function objectIn({ isRecovery }: Step, ref: Ref): string {
  return `${isRecovery ? 'recovery' : 'deploy'} ${keyOf(ref)}`;
}

/** The index of the step at which something first happened, by what it happened to. */
class Firsts {
  private readonly indexes = new Map<string, number>();

  get isEmpty(): boolean {
    return this.indexes.size === 0;
  }

  note(name: string, index: number): void {
    if (!this.indexes.has(name)) this.indexes.set(name, index);
  }

  happenedBy(name: string, index: number): boolean {
    return (this.indexes.get(name) ?? Infinity) <= index;
  }
}

/** The failures so far, and what they keep the tool from. */
export class Course {
  private readonly failed = new Firsts();
  private readonly failedOn = { 'of-writes': new Firsts(), 'of-deletions': new Firsts() };
  private readonly stopped = new Firsts();
  /** The wave of each part's first failure. */
  private readonly failedWaves = new Map<string, Step['wave']>();
  private readonly unapplied = new Firsts();
  /** Objects that do not come up, and those that wait for one. */
  private readonly stalled = new Firsts();
  /** The first step whose failure stops all other releases. */
  private halt: { readonly release: Step['release']; readonly index: number } | undefined;

  /** Call it for each step, in order. */
  take(index: number, step: Step, verdict: Verdict): Outcome {
    const isReached = this.reaches(step, index);
    // Where the tool gives up because of this very object, it is the object that is rejected.
    const isCauseOfBlock = step.blocked === true && step.write.mechanism === 'refuse';
    const isRejected = isReached ? isRefused(verdict) : isCauseOfBlock;
    const timesOut = isReached && step.timesOut === true;

    if (timesOut || this.isHeldUp(step, index)) this.stalled.note(keyOf(step.ref), index);
    else if (isRejected || !isReached) this.unapplied.note(objectIn(step, step.ref), index);
    this.noteFailure(index, step, { fails: isRejected && step.onFailure !== 'ignore', timesOut });

    if (isRejected && !verdict.leftHalfway) return 'rejected';
    return isReached ? 'applied' : 'not-reached';
  }

  private noteFailure(index: number, step: Step, { fails, timesOut }: { fails: boolean; timesOut: boolean }): void {
    const part = partOf(step);
    if (fails || timesOut || step.blocked) {
      this.failed.note(part, index);
      once(this.failedWaves, part, () => step.wave);
    }
    // A wait begins only after the writes and the deletions, so it holds up neither.
    if (fails || step.blocked) this.failedOn[step.submitted ? 'of-writes' : 'of-deletions'].note(part, index);
    const stopsAtOnce = fails ? step.onFailure === 'stop' : timesOut && step.wait?.begins === 'at-once';
    if (stopsAtOnce) this.stopped.note(part, index);
    if (step.haltsOthers && this.failed.happenedBy(part, index)) this.halt ??= { release: step.release, index };
  }

  /** Whether the steps up to this index leave the way to a later one open. */
  reaches(step: Step, index: number): boolean {
    const { blocked, release, needsSuccess, waitsFor = [] } = step;
    const part = partOf(step);
    if (blocked || this.stopped.happenedBy(part, index) || this.isHeldUp(step, index)) return false;
    const failures = needsSuccess === true ? this.failed : needsSuccess && this.failedOn[needsSuccess];
    if (failures?.happenedBy(part, index)) return false;
    if (this.isPastFailedWave(step, index)) return false;
    const { halt } = this;
    if (halt && halt.index <= index && release !== undefined && release !== halt.release) return false;
    // A step may wait for thousands of others.
    return this.unapplied.isEmpty || !waitsFor.some((ref) => this.unapplied.happenedBy(objectIn(step, ref), index));
  }

  private isPastFailedWave(step: Step, index: number): boolean {
    const part = partOf(step);
    return step.wave !== undefined && this.failed.happenedBy(part, index) && this.failedWaves.get(part) !== step.wave;
  }

  private isHeldUp({ needsReady = [] }: Step, index: number): boolean {
    return !this.stalled.isEmpty && needsReady.some((ref) => this.stalled.happenedBy(keyOf(ref), index));
  }
}
