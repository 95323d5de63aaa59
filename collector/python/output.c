// Joins python/ to the collector, and puts what it found into the recording.
#include <errno.h>
#include <limits.h>
#include <stdio.h>

#include "core/small_file.h"
#include "python/codes.h"
#include "python/python_thread.h"
#include "python/script.h"
#include "python/splice.h"
#include "writer/buffer.h"

static char script[NAME_MAX + 1];

// The writer's own.
RESET_BY_FORK static bool is_script_written;
RESET_BY_FORK static uint32_t codes_written; // all up to this id

// Before the program runs, as it may overwrite its arguments.
static void find_script(void) {
  char line[2 * PATH_MAX];
  size_t size = small_file_read("/proc/self/cmdline", line, sizeof line);
  size_t first = strlen(line) + 1;
  bool is_python = first < size && interpreter_is_program_name(basename(line));
  const char *name = is_python ? script_name(line + first, size - first) : NULL;
  if (name)
    snprintf(script, sizeof script, "%s", name);
}

static void prepare(void) {
  splice_prepare();
  if (interpreter_is_program_name(program_invocation_short_name))
    find_script();
}

// The interpreters stay as they were found. A worker's file is to have only the functions that it runs.
static void start_in_child(void) {
  codes_forget_all();
  for (size_t index = 0; index < MAX_INTERPRETERS; index++)
    if (interpreter_at(index))
      interpreter_at(index)->written = false;
}

static void start_thread(struct thread *thread, const struct thread_origin *origin) {
  (void)origin;
  struct python_thread *own = python_of(thread);
  own->self = pthread_self();
  own->last_state = own->checked_state = 0;
}

static void write_text(struct buffer *facts, struct code_text text) {
  buffer_number(facts, text.width);
  buffer_string(facts, (const void *)text.address, text.size);
}

static void write_code(struct buffer *facts, uint32_t id, const struct code *code) {
  size_t mark = record_begin(facts, (enum record_kind)RECORD_PYTHON_CODE);
  buffer_number(facts, id);
  buffer_number(facts, code->minor);
  write_text(facts, code->name);
  write_text(facts, code->file);
  buffer_number(facts, zigzag(code->first_line));
  buffer_string(facts, (const void *)code->lines.address, code->lines.size);
  record_end(facts, mark);
}

static void define_codes(struct buffer *facts) {
  for (uint32_t id = codes_written + 1; id <= codes_count(); id++) {
    struct code *code = codes_at(id);
    if (!code)
      continue;
    if (!code->written)
      write_code(facts, id, code);
    code->written = true;
    codes_written += id == codes_written + 1;
  }
}

static void define_process_ids(struct buffer *facts) {
  if (script[0] && !is_script_written) {
    size_t mark = record_begin(facts, (enum record_kind)RECORD_PYTHON_SCRIPT);
    buffer_text(facts, script);
    record_end(facts, mark);
    is_script_written = true;
  }
  for (size_t index = 0; index < MAX_INTERPRETERS; index++) {
    struct interpreter *python = interpreter_at(index);
    if (python && !python->written) {
      RECORD(facts, (enum record_kind)RECORD_PYTHON_INTERPRETER, python->minor, python->status);
      python->written = true;
    }
  }
  define_codes(facts);
}

SUBSYSTEM(ORDER_OF_PYTHON, .local_size = sizeof(struct python_thread), .prepare = prepare,
          .start_in_child = start_in_child, .start_thread = start_thread,
          .define_process_ids = define_process_ids);
