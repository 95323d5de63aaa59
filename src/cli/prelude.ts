/**
 * Node runs this before each of our scripts (bin/lib/node.sh). It is built for old versions, so that those get a
 * clear message.
 */
import { useBlockingStreams } from './streams.js';

const MIN_VERSION = 20;
const HIDDEN = 'RANKLENS_HIDDEN_';

if (Number.parseInt(process.versions.node, 10) < MIN_VERSION) {
  console.error(
    `ranklens: this needs Node.js ${MIN_VERSION} or newer, and the node on PATH is ${process.versions.node}.`,
  );
  process.exit(1);
}

// Here, as a library may look at process.stdout as it loads, which is enough for Node to open its own.
useBlockingStreams();

// Batch systems send it to every process of a job as a warning. Unhandled, it would open Node's debugger.
process.on('SIGUSR1', () => {});

for (const [name, value] of Object.entries(process.env)) {
  if (name.startsWith(HIDDEN) && value) process.env[name.slice(HIDDEN.length)] = value;
}
