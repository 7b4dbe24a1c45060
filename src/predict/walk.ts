// Takes the steps in the tool's order. They are judged side by side, and each waits only for what it asks the view.
import type { Step } from '../intent/step.js';
import { Course } from './course.js';
import { actionOf, type Judged, type Prediction } from './prediction.js';
import { unknownIn } from './unknown.js';
import { viewsOver, type StoredObjects, type View } from './view.js';

export interface Judges {
  readonly stored: StoredObjects;
  /** Gives the verdict on a step, as the view shows it will be met. */
  judge(step: Step, view: View): Promise<Judged>;
  /** Runs once all earlier steps are settled, for what they use up together. */
  charge(judged: Judged, view: View): Promise<Judged>;
}

/** `past` is what other deploys will have applied by then. The view shows it, and the result leaves it out. */
export function walk(
  own: readonly Step[],
  { stored, judge, charge }: Judges,
  past: readonly Prediction[] = [],
): Promise<Prediction[]> {
  const steps = [...past.map(({ step }) => step), ...own];
  const course = new Course();
  const predictions = past.map((prediction) => Promise.resolve(prediction));
  const viewBefore = viewsOver({
    steps,
    stored,
    predictionAt: (index) => predictions[index] ?? Promise.reject(new Error('a step asked for a later one')),
    counts({ outcome }, { writer, reader }) {
      const step = steps[reader];
      // A step that the tool never gets to is judged as if all before it had gone well, or it would fail for their sake.
      return outcome === 'applied' || (step !== undefined && !course.reaches(step, writer));
    },
  });

  const predictionOf = async (planned: Step, index: number): Promise<Prediction> => {
    const view = viewBefore(index);
    const [alone] = await Promise.all([judge(planned, view), predictions[index - 1]]);
    const judged = await charge(alone, view);
    const step = stepAsSent(judged);
    return {
      ...judged,
      step,
      action: actionOf(step, judged),
      outcome: course.take(index, step, judged),
      unknown: unknownIn(step, judged, await view.written(step.ref)),
    };
  };
  for (const step of own) predictions.push(predictionOf(step, predictions.length));
  return Promise.all(predictions.slice(past.length));
}

function stepAsSent({ step, recreated }: Judged): Step {
  return recreated && step.recreatedAs ? { ...step, submitted: step.recreatedAs } : step;
}
