import type { Command } from 'commander';
import { formatOption } from './options.js';
import { styleFor } from './screen.js';

async function doctor(paths: string[], { format }: { format: 'text' | 'json' }): Promise<void> {
  // Loaded only now, so that other commands don't wait for the rules and the shell parser.
  const { examineFiles } = await import('../pipeline/doctor.js');
  const { examineMachine } = await import('../pipeline/doctor-machine.js');
  const { renderDoctorJson, renderDoctorText } = await import('../output/doctor.js');
  const report = await (paths.length > 0 ? examineFiles(paths) : examineMachine());
  process.stdout.write(
    format === 'json' ? renderDoctorJson(report) : renderDoctorText(report, styleFor(process.stdout)),
  );
}

export function addDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .description(
      'say why a job failed or was slow, from its log, script or binary; with no file, check this machine',
    )
    .argument('[file...]', "logs, job scripts, transcripts and binaries of one job; '-' is standard input")
    .addOption(formatOption('text', 'json'))
    .action(doctor);
}
