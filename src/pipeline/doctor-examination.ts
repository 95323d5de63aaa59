/** What `doctor` has gathered from its inputs so far. */
import { diagnoseEvidence, MESSAGES, remarksOn } from '../findings/doctor/index.js';
import type { Problem } from '../findings/doctor/problem.js';
import type { Binary } from '../model/binary.js';
import { Evidence } from '../model/evidence.js';
import type { Note } from '../model/note.js';
import type { DoctorInput, DoctorReport } from '../output/doctor.js';
import { LogReader } from '../sources/logs/log-reader.js';

export class Examination {
  readonly inputs: DoctorInput[] = [];
  readonly notes: Note[] = [];
  /** They are judged after the other inputs, which may say where they ran. */
  readonly binaries: Binary[] = [];
  /** Findings from a profiler's tables, which no rule over the evidence gives. */
  readonly problems: Problem[] = [];

  constructor(readonly evidence = new Evidence()) {}

  /** Give it bytes as they come, and end it before concluding. */
  openLog(name: string): LogReader {
    return new LogReader(name, this.evidence, MESSAGES);
  }

  conclude(): DoctorReport {
    const { evidence, problems, inputs, notes } = this;
    return {
      findings: diagnoseEvidence(evidence, problems),
      inputs,
      notes: [...notes, ...remarksOn(evidence)],
    };
  }
}
