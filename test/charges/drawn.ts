/** Profiles whose stacks are drawn as text. */
import { nameProfile } from '../../src/analysis/named-profile.js';
import { EVERYTHING, select } from '../../src/analysis/selection.js';
import { emptyTimeline, emptyTotals, NO_STACK } from '../../src/model/profile.js';
import { pythonModuleOf } from '../../src/model/python.js';
import { addRow, createTable } from '../../src/model/table.js';
import { baseName } from '../../src/model/wording.js';
import { TEMPLATE } from '../analysis/drawn-run.js';

/** `path:function`, then `#file` if it has lines, and `>name` if it ends in a call that names a library function. */
const FRAME = /^([^:]+):(.*?)(?:#([^>]+))?(?:>(\w+))?$/;

/** A frame in such a file is Python's. A space in its name is written `~`. */
const PYTHON_FILE = /\.py$|^<.*>$|\/bin\//;

function pythonFrame(file: string, name: string) {
  return { kind: 'named', language: 'Python', function: name, module: pythonModuleOf(file), file, line: 1 };
}

export interface DrawnSample {
  /** Frames from the root, separated by spaces. A function named `?` has no symbol, and `lost:` stands for lost callers. */
  stack: string;
  ns?: number;
  thread?: number;
}

function resolved(frame: string) {
  const [, path, name, file = null, calls] = FRAME.exec(frame);
  const named = !name.startsWith('?');
  const shown = named ? name : `${baseName(path)}+0x${name.slice(1)}`;
  return { function: shown, file, line: file && 1, named, outlined: false, inlined: [], calls };
}

/** With the stack of each sample. */
export function drawnProfile(samples: readonly DrawnSample[], rank = 0) {
  const texts: string[] = [];
  const [frames, stacks, totals] = [[], createTable('parent', 'frame'), emptyTotals()];
  const { duration } = TEMPLATE.info;
  const leaves = samples.map(({ stack, ns = 1000, thread = 0 }) => {
    let parent = NO_STACK;
    for (const text of stack.split(' ')) {
      const [, path, name] = FRAME.exec(text);
      const module = { path, buildId: path, sizeBytes: 1, modifiedEpochSeconds: 1 };
      if (path === 'lost') frames.push({ kind: 'lost-callers' });
      else if (PYTHON_FILE.test(path)) frames.push(pythonFrame(path.replace('~', ' '), name));
      else
        frames.push(path === 'MPI' ? { kind: 'mpi', name } : { kind: 'code', module, address: texts.length });
      addRow(stacks, { parent, frame: texts.push(text) - 1 });
      parent = stacks.parent.length - 1;
    }
    for (const [column, value] of Object.entries({
      thread,
      start: 0,
      end: duration,
      stack: parent,
      count: 1,
      cpuNs: ns,
    }))
      totals.samples[column].push(value);
    return parent;
  });
  const profile = {
    ...TEMPLATE,
    info: { ...TEMPLATE.info, world: null },
    frames,
    sites: [],
    stacks,
    totals,
    timeline: emptyTimeline(),
    threads: [0, 1].map(() => ({ ...TEMPLATE.threads[0], startFrame: null })),
  };
  const names = { resolve: (_, address) => resolved(texts[address]) };
  return { profile: select(nameProfile(profile, names, rank, 0), EVERYTHING), leaves };
}
