/** Says why a Python process has native frames alone. */
import type { Note } from '../model/note.js';
import type { PythonInterpreter } from '../model/python.js';
import type { Summary } from './summary.js';

function describe({ version, problem }: PythonInterpreter): string | null {
  if (problem === null) return null;
  if (problem === 'pypy') return 'PyPy';
  if (problem === 'unknown-build')
    return `a build of Python ${version} with unusual structures, such as --with-trace-refs makes`;
  return version === null ? 'a Python older than 3.9' : `Python ${version}`;
}

export function* pythonNotes({ ranks }: Summary): Generator<Note> {
  const unread = ranks.flatMap(({ processes }) =>
    processes.flatMap(({ python }) => (python && describe(python)) ?? []),
  );
  for (const interpreter of new Set(unread)) {
    yield {
      id: 'python-frames-unavailable',
      message: `Python's own functions are not shown, as the program ran on ${interpreter}. Use CPython 3.9 to 3.14 to see them.`,
    };
  }
}
