/** `npm run soak [-- RUNS]`: some hangs take over a hundred runs to appear. */
import { prepareStorm, stormOnce } from './storm.js';

const runs = Number(process.argv[2] ?? 2000);
const storm = await prepareStorm();
let failures = 0;
for (let round = 0; round < runs; round++) {
  const problem = await stormOnce(storm, round);
  if (problem === null) continue;
  failures++;
  console.error(`Run ${round + 1}: ${problem}`);
}
console.log(`${failures} of ${runs} runs hung, crashed or went wrong.`);
process.exitCode = failures === 0 && runs > 0 ? 0 : 1;
