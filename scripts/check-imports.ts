/** Checks that the imports under the working folder go one way and form no circle. Exits 1 if not. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { circles } from './import-circles.js';
import { violations } from './import-direction.js';

const SOURCE = /\.(tsx?|[ch])$/;
const TEST = /\.test\.tsx?$|\/test\//;

const paths = ['collector', 'src', 'web']
  .filter((root) => existsSync(root))
  .flatMap((root) =>
    readdirSync(root, { recursive: true, encoding: 'utf8' }).map((file) => `${root}/${file}`),
  )
  .filter((path) => SOURCE.test(path) && !TEST.test(path));
const sources = new Map(paths.map((path) => [path, readFileSync(path, 'utf8')]));
const problems = [...[...sources].flatMap(([path, text]) => violations(path, text)), ...circles(sources)];

for (const problem of problems) console.error(problem);
if (problems.length > 0) process.exitCode = 1;
