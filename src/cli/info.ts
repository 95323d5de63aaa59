import type { Command } from 'commander';
import { formatOption } from './options.js';
import { styleFor, withProgress } from './screen.js';

async function info({ format }: { format: 'text' | 'json' }): Promise<void> {
  const { THIS_HOST } = await import('../system/machine/host.js');
  const { takeInventory } = await import('../system/machine/inventory.js');
  const { renderInfoJson, renderInfoText } = await import('../output/info.js');
  const inventory = await withProgress((onProgress) => {
    onProgress('looking at this machine');
    return takeInventory(THIS_HOST);
  });
  process.stdout.write(
    format === 'json' ? renderInfoJson(inventory) : renderInfoText(inventory, styleFor(process.stdout)),
  );
}

export function addInfoCommand(program: Command): void {
  program
    .command('info')
    .description("show this machine's CPUs, GPUs, MPI, compilers and limits, and what can be measured here")
    .addOption(formatOption('text', 'json'))
    .action(info);
}
