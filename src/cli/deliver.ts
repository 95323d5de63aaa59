/** Where a command's result goes: to the file of -o, or else to standard output. `inputs` are the paths it reads. */
import { checkOutput, STANDARD_OUTPUT, writeOutput } from '../pipeline/destination.js';

export function isToFile(output: string | undefined): boolean {
  return output !== undefined && output !== STANDARD_OUTPUT;
}

/** Call it before the work, so that a refusal does not come after minutes of reading. */
export function checkDestination(output: string | undefined, inputs: readonly string[]): Promise<void> {
  return checkOutput(output ?? STANDARD_OUTPUT, inputs);
}

export function deliver(text: string, output: string | undefined, inputs: readonly string[]): Promise<void> {
  return writeOutput(output ?? STANDARD_OUTPUT, text, inputs);
}
