// Where one version of CPython keeps what a walk needs, as offsets in bytes. They come from that version's
// headers, by scripts/write-python-layouts.ts, so the collector is built without Python.h. A field that a
// version lacks is 0.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_PUBLISHED_CHECKS = 24 };

// The way from the runtime to every thread's state. These structures are private, and may grow in a patch
// release.
struct thread_list {
  uint32_t first_interpreter, next_interpreter, first_state;
};

struct layout {
  uint16_t minor; // the 11 of 3.11
  bool is_free_threaded;

  // From 3.13 these are the places in _Py_DebugOffsets at which the interpreter states the three offsets.
  struct thread_list thread_list;

  // PyThreadState. From 3.10 to 3.12 each run of the evaluation loop keeps a "C frame" on the native stack,
  // and in 3.11 and 3.12 the innermost Python frame is found through it.
  uint16_t state_next, state_thread_id, state_frame, state_c_frame, state_size;
  uint16_t c_frame_frame, c_frame_previous;

  // PyFrameObject, and from 3.11 _PyInterpreterFrame.
  uint16_t frame_previous, frame_code, frame_instruction, frame_owner, frame_is_entry, frame_copy, frame_size;
  // Values of a frame's owner. From 3.12 each run of the evaluation loop begins with an entry frame, which
  // lies on the native stack and runs no function.
  uint16_t generator_owner, first_entry_owner;

  uint16_t object_type, object_size, bytes_data;

  // PyCodeObject. A free-threaded 3.14 gives each thread a copy of the instructions.
  uint16_t code_name, code_file, code_lines, code_first_line, code_version, code_first_traceable;
  uint16_t code_instructions, code_copies, copies_entries, code_size;

  // Strings. The three bits are those of the word at `text_state`, and the width has three.
  uint16_t text_length, text_state, text_width_bit, text_compact_bit, text_ascii_bit;
  uint16_t ascii_data, compact_data, text_data_pointer;

  // From 3.13, _PyRuntime begins with _Py_DebugOffsets. These words of it must have these values.
  struct published_check {
    uint16_t place, value;
  } checks[MAX_PUBLISHED_CHECKS];
};

extern const struct layout python_layouts[];
extern const size_t python_layout_count;
