import type { StandIn } from '../../analysis/steps/activity.js';
import type { JobCores } from '../../analysis/steps/profile.js';
import type { Schedule } from '../../analysis/steps/schedule.js';
import type { JobStep, Script } from '../../model/script.js';

/** What the verdict on a job of several steps is made from. */
export interface JobFacts {
  script: Script;
  schedule: Schedule;
  cores: JobCores;
  /** Undefined for short programs, and for steps too small to analyse. */
  standInOf: (step: JobStep) => StandIn | undefined;
}
