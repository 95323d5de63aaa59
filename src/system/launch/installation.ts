import { join } from 'node:path';
import { ROOT } from '../root.js';

export const ranklensScript = join(ROOT, 'bin/ranklens');
export const buildScript = join(ROOT, 'collector/build.sh');
