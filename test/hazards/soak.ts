/** `npm run soak [-- [native|python] [RUNS]]`: some hangs take over a hundred runs to appear. */
import { preparePythonStorm, pythonStormOnce } from '../python/storm.js';
import { needs } from '../support/needs.js';
import { ALL_PYTHONS } from '../support/pythons.js';
import { prepareStorm, stormOnce } from './storm.js';

const words = process.argv.slice(2);
const only = words.find((word) => word === 'native' || word === 'python');
const wanted = words.find((word) => word !== only);

async function soak(
  name: string,
  usualRuns: number,
  once: (round: number) => Promise<string | null>,
): Promise<void> {
  const runs = Number(wanted ?? usualRuns);
  let failures = 0;
  for (let round = 0; round < runs; round++) {
    const problem = await once(round);
    if (problem === null) continue;
    failures++;
    console.error(`${name}, run ${round + 1}: ${problem}`);
  }
  console.log(`${name}: ${failures} of ${runs} runs hung, crashed or went wrong.`);
  if (failures > 0 || !(runs > 0)) process.exitCode = 1;
}

if (only !== 'python') {
  const storm = await prepareStorm();
  await soak('C++', 2000, (round) => stormOnce(storm, round));
}
if (only !== 'native') {
  const forbidReads = await preparePythonStorm();
  for (const python of ALL_PYTHONS.filter(({ path }) => needs(path)))
    await soak(`Python, ${python.name}`, 500, (round) => pythonStormOnce(python, forbidReads, round));
}
