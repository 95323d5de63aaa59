/** Measures a CPython's structures, by compiling a program against its headers. collector/python/layout.h has the fields. */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

interface Build {
  minor: number;
  isFreeThreaded: boolean;
  includes: string[];
}

const DESCRIBE = `import json, sys, sysconfig as c
print(json.dumps(dict(minor=sys.version_info[1], isFreeThreaded=bool(c.get_config_var('Py_GIL_DISABLED')),
                      includes=[c.get_path('include'), c.get_path('platinclude')])))`;

/** A field's name, and its value as a C expression. One that the version lacks is false. */
type Fields = Record<string, string | false>;

const at = (type: string, member: string): string => `offsetof(${type}, ${member})`;
const published = (member: string): string => at('_Py_DebugOffsets', member);

function threadFields({ minor }: Build): Fields {
  const state = (member: string): string => at('PyThreadState', member);
  const hasCFrame = minor >= 10 && minor <= 12;
  const cFrame = (member: string): string => at(minor === 10 ? 'CFrame' : '_PyCFrame', member);
  const list =
    minor >= 13
      ? ['runtime_state.interpreters_head', 'interpreter_state.next', 'interpreter_state.threads_head'].map(
          published,
        )
      : [
          at('_PyRuntimeState', 'interpreters.head'),
          at('PyInterpreterState', 'next'),
          at('PyInterpreterState', minor <= 10 ? 'tstate_head' : 'threads.head'),
        ];
  return {
    'thread_list.first_interpreter': list[0] as string,
    'thread_list.next_interpreter': list[1] as string,
    'thread_list.first_state': list[2] as string,
    state_next: state('next'),
    state_thread_id: state('thread_id'),
    state_frame: minor <= 10 ? state('frame') : minor >= 13 && state('current_frame'),
    state_c_frame: hasCFrame && state('cframe'),
    state_size: `${state('thread_id')} + sizeof(long)`,
    c_frame_frame: hasCFrame && minor >= 11 && cFrame('current_frame'),
    c_frame_previous: hasCFrame && cFrame('previous'),
  };
}

function frameFields({ minor, isFreeThreaded }: Build): Fields {
  if (minor <= 10) {
    const frame = (member: string): string => at('PyFrameObject', member);
    return {
      frame_previous: frame('f_back'),
      frame_code: frame('f_code'),
      frame_instruction: frame('f_lasti'),
      frame_size: frame('f_lineno'),
    };
  }
  const frame = (member: string): string => at('_PyInterpreterFrame', member);
  return {
    frame_previous: frame('previous'),
    frame_code: frame(minor <= 12 ? 'f_code' : 'f_executable'),
    frame_instruction: frame(minor <= 12 ? 'prev_instr' : 'instr_ptr'),
    frame_owner: frame('owner'),
    frame_is_entry: minor === 11 && frame('is_entry'),
    frame_copy: minor >= 14 && isFreeThreaded && frame('tlbc_index'),
    frame_size: frame('localsplus'),
    generator_owner: 'FRAME_OWNED_BY_GENERATOR',
    first_entry_owner: minor >= 12 && (minor >= 14 ? 'FRAME_OWNED_BY_INTERPRETER' : 'FRAME_OWNED_BY_CSTACK'),
  };
}

function objectFields({ minor, isFreeThreaded }: Build): Fields {
  const code = (member: string): string => at('PyCodeObject', member);
  const hasCopies = minor >= 14 && isFreeThreaded;
  return {
    object_type: at('PyObject', 'ob_type'),
    object_size: at('PyVarObject', 'ob_size'),
    bytes_data: at('PyBytesObject', 'ob_sval'),
    code_name: code(minor <= 10 ? 'co_name' : 'co_qualname'),
    code_file: code('co_filename'),
    code_lines: code(minor === 9 ? 'co_lnotab' : 'co_linetable'),
    code_first_line: code('co_firstlineno'),
    code_version: minor >= 12 && code('co_version'),
    code_first_traceable: minor >= 11 && code('_co_firsttraceable'),
    code_instructions: minor >= 11 && code('co_code_adaptive'),
    code_copies: hasCopies && code('co_tlbc'),
    copies_entries: hasCopies && at('_PyCodeArray', 'entries'),
    code_size: code(minor <= 10 ? 'co_zombieframe' : 'co_code_adaptive'),
    text_length: at('PyASCIIObject', 'length'),
    text_state: at('PyASCIIObject', 'state'),
    text_width_bit: 'STATE_BIT(kind)',
    text_compact_bit: 'STATE_BIT(compact)',
    text_ascii_bit: 'STATE_BIT(ascii)',
    ascii_data: 'sizeof(PyASCIIObject)',
    compact_data: 'sizeof(PyCompactUnicodeObject)',
    text_data_pointer: at('PyUnicodeObject', 'data'),
  };
}

/** The members of _Py_DebugOffsets that state one of our fields. */
const PUBLISHED = {
  state_next: 'thread_state.next',
  state_thread_id: 'thread_state.thread_id',
  state_frame: 'thread_state.current_frame',
  frame_previous: 'interpreter_frame.previous',
  frame_code: 'interpreter_frame.executable',
  frame_instruction: 'interpreter_frame.instr_ptr',
  frame_owner: 'interpreter_frame.owner',
  frame_copy: 'interpreter_frame.tlbc_index',
  object_type: 'pyobject.ob_type',
  object_size: 'bytes_object.ob_size',
  bytes_data: 'bytes_object.ob_sval',
  code_name: 'code_object.qualname',
  code_file: 'code_object.filename',
  code_lines: 'code_object.linetable',
  code_first_line: 'code_object.firstlineno',
  code_instructions: 'code_object.co_code_adaptive',
  code_copies: 'code_object.co_tlbc',
  text_length: 'unicode_object.length',
  text_state: 'unicode_object.state',
  ascii_data: 'unicode_object.asciiobject_size',
};

function probeSource(build: Build): string {
  const { minor, isFreeThreaded } = build;
  const fields = { ...threadFields(build), ...frameFields(build), ...objectFields(build) };
  const print = (format: string, ...values: string[]): string =>
    `  printf("${format}, "${values.map((value) => `, (int)(${value})`).join('')});`;
  const checks = Object.entries(PUBLISHED).flatMap(([field, member]) =>
    fields[field] ? print('{%d, %d}', published(member), fields[field]) : [],
  );
  const frameHeader = minor >= 14 ? 'interpframe' : 'frame';
  return `#define Py_BUILD_CORE
#include <Python.h>
#include <frameobject.h>
#include <stddef.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
${minor >= 11 ? `#include <internal/pycore_${frameHeader}.h>` : ''}

#define STATE_BIT(member) \\
  ({ PyASCIIObject text = {0}; unsigned word; text.state.member = 1; memcpy(&word, &text.state, 4); __builtin_ctz(word); })

int main(void) {
${print(`.minor = ${minor}${isFreeThreaded ? ', .is_free_threaded = true' : ''}`)}
${Object.entries(fields)
  .flatMap(([field, value]) => (value ? print(`.${field} = %d`, value) : []))
  .join('\n')}
${minor >= 13 ? `  printf(".checks = {");\n${checks.join('\n')}\n  printf("}, ");` : ''}
}
`;
}

/** The row of collector/python/layouts.c for this interpreter, on one line. It needs its headers and gcc. */
export function measureLayout(python: string): string {
  const build: Build = JSON.parse(execFileSync(python, ['-c', DESCRIBE], { encoding: 'utf8' }));
  const folder = mkdtempSync(join(tmpdir(), 'python-layout-'));
  try {
    const [source, probe] = [join(folder, 'probe.c'), join(folder, 'probe')];
    writeFileSync(source, probeSource(build));
    const includes = build.includes.flatMap((include) => [`-I${include}`, `-I${include}/internal`]);
    execFileSync('gcc', ['-w', '-DNDEBUG', ...includes, source, '-o', probe]);
    return `{${execFileSync(probe, { encoding: 'utf8' })}}`.replaceAll(', }', '}');
  } finally {
    rmSync(folder, { recursive: true });
  }
}
