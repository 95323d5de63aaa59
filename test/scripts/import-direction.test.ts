import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { circles } from '../../scripts/import-circles.js';
import { violations } from '../../scripts/import-direction.js';
import { ROOT, run, tempDir } from '../support/ranklens.js';

test.for([
  ['src/cli/main.ts', "import { a } from '../model/a.js';"],
  ['src/sources/recording/read.ts', "import { a } from '../table.js';"],
  ['src/system/elf.ts', "import { readFileSync } from 'node:fs';"],
  ['src/model/a.ts', "import { z } from 'zod';"],
  ['collector/io/a.c', '#include "core/thread.h"\n#include "mpi/world.h"'],
  ['collector/core/a.c', '#include <mpi/mpi.h>\n#include "arch.h"\n#include "writer/format.h"'],
] as const)('allows %s to say %s', ([path, text]) => {
  expect(violations(path, text)).toEqual([]);
});

test.for([
  ['src/model/a.ts', "import type {\n  A,\n} from '../system/a.js';", 'src/system comes after src/model'],
  ['src/sources/deep/a.ts', "export * from '../../output/a.js';", 'src/output comes after src/sources'],
  ['src/output/a.ts', "await import('../cli/a.js');", 'src/cli comes after src/output'],
  ['collector/generate/a.ts', "import '../../src/model/a.js';", 'src/model comes after collector'],
  ['src/analysis/a.ts', "import { open } from 'node:fs/promises';", 'src/analysis does no I/O'],
  ['src/cli/a.ts', "import { run } from '../../test/support/ranklens.js';", 'outside the source folders'],
  ['src/utilities/a.ts', '', 'in none of the folders'],
  ['collector/core/a.h', '#include "mpi/world.h"', 'only subsystems may include a subsystem'],
  ['collector/writer/a.c', '#include "../io/output.h"', 'only subsystems may include a subsystem'],
  ['collector/mpi/a.c', '#include "world.h"', 'by its path from collector/'],
] as const)('refuses %s saying %j', ([path, text, reason]) => {
  expect(violations(path, text)).toEqual([expect.stringContaining(reason)]);
});

const circlesIn = (files: Record<string, string>): string[] => circles(new Map(Object.entries(files)));

test('finds a circle through type-only, dynamic and re-exporting imports', () => {
  expect(
    circlesIn({
      'web/main.ts': "import './a.js';",
      'web/a.ts': "import type { B } from './views/b.js';",
      'web/views/b.tsx': "await import('../c.js');",
      'web/c.ts': "export * from './a.js';",
    }),
  ).toEqual(['import circle: web/a -> web/views/b -> web/c -> web/a']);
});

test('takes a .c file and its header for one module, and prints each circle', () => {
  expect(
    circlesIn({
      'collector/x/a.c': '#include "x/a.h"\n#include "x/b.h"',
      'collector/x/b.h': '#include "x/c.h"',
      'collector/x/b.c': '#include "x/a.h"',
      'collector/x/c.c': '#include "x/b.h"',
    }),
  ).toEqual([
    'import circle: collector/x/a -> collector/x/b -> collector/x/a',
    'import circle: collector/x/b -> collector/x/c -> collector/x/b',
  ]);
});

test('two ways to one module are no circle', () => {
  expect(
    circlesIn({
      'web/a.ts': "import './b.js';\nimport './c.js';",
      'web/b.ts': "import './c.js';",
      'web/c.ts': "import 'a';",
    }),
  ).toEqual([]);
});

test('the command fails on a tree with an import that goes the wrong way, and a circle', async () => {
  const tree = tempDir();
  mkdirSync(join(tree, 'src/model'), { recursive: true });
  writeFileSync(join(tree, 'src/model/a.ts'), "import '../cli/main.js';");
  mkdirSync(join(tree, 'collector/io'), { recursive: true });
  writeFileSync(join(tree, 'collector/io/a.c'), '#include "io/b.h"');
  writeFileSync(join(tree, 'collector/io/b.h'), '#include "io/a.h"');
  const command = [join(ROOT, 'node_modules/.bin/tsx'), join(ROOT, 'scripts/check-imports.ts')];
  expect(await run(command, { cwd: tree })).toMatchObject({
    status: 1,
    stderr:
      'src/model/a.ts imports ../cli/main.js, but src/cli comes after src/model\n' +
      'import circle: collector/io/a -> collector/io/b -> collector/io/a\n',
  });
});
