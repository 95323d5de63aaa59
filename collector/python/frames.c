#include "python/frames.h"

#include "python/codes.h"

// From 3.14 a frame's reference to its code has flags in its low bits.
enum { REFERENCE_FLAGS = 3, INSTRUCTION_SIZE = 2 };

// The lists may change under the search, and could then seem to be circular.
enum { MAX_STATES_SEARCHED = 4096 };

bool frames_begin(struct reader *reader, uintptr_t thread_state, struct frame_cursor *cursor) {
  const struct layout *layout = reader->layout;
  const uint8_t *state = reader_object(reader, thread_state, layout->state_size);
  if (!state)
    return false;
  cursor->c_frame = layout->state_c_frame ? word_at(state, layout->state_c_frame) : 0;
  cursor->frame = layout->state_frame ? word_at(state, layout->state_frame)
                                      : reader_word(reader, cursor->c_frame, layout->c_frame_frame);
  return true;
}

// The index of the instruction that a frame of the last code is at; -1 before its first.
static int64_t instruction_index(struct reader *reader, const uint8_t *frame) {
  const struct layout *layout = reader->layout;
  if (!layout->code_instructions) {
    int32_t last = int_at(frame, layout->frame_instruction);
    return layout->minor == 9 && last > 0 ? last / INSTRUCTION_SIZE : last; // 3.9 counts bytes
  }
  uintptr_t first = reader->last_code.address + layout->code_instructions;
  size_t copy = layout->frame_copy ? (uint32_t)int_at(frame, layout->frame_copy) : 0;
  if (copy)
    first = reader_word(reader, reader->last_code.copies, layout->copies_entries + copy * sizeof(uintptr_t));
  return (int64_t)(word_at(frame, layout->frame_instruction) - first) / INSTRUCTION_SIZE;
}

// As in Python's tracebacks, a frame that is still being set up is left out. So are the interpreter's own
// shims, which stay in that state.
static frame_t describe(struct reader *reader, const uint8_t *frame) {
  const struct layout *layout = reader->layout;
  const struct known_code *code = &reader->last_code;
  int64_t index = instruction_index(reader, frame);
  bool is_in_code = index >= -1 && index < code->length;
  bool is_generator = layout->frame_owner && frame[layout->frame_owner] == layout->generator_owner;
  if (is_in_code && index < code->first_traceable && !is_generator)
    return 0;
  uint64_t position = is_in_code && index + 1 < 1 << PYTHON_INSTRUCTION_BITS ? (uint64_t)(index + 1) : 0;
  return frame_make(MODULE_PYTHON, (uint64_t)code->id << PYTHON_INSTRUCTION_BITS | position);
}

bool frames_next(struct reader *reader, struct frame_cursor *cursor, struct python_frame *found) {
  const struct layout *layout = reader->layout;
  uintptr_t address = cursor->frame;
  const uint8_t *frame = reader_frame(reader, address, layout->frame_size);
  if (!frame)
    return false;
  cursor->frame = word_at(frame, layout->frame_previous);
  if (layout->first_entry_owner && frame[layout->frame_owner] >= layout->first_entry_owner) {
    *found = (struct python_frame){.ends_run = true, .anchor = address};
    return true;
  }
  if (!codes_identify(reader, word_at(frame, layout->frame_code) & ~(uintptr_t)REFERENCE_FLAGS))
    return false;
  *found = (struct python_frame){.frame = describe(reader, frame)};
  // Before 3.11 each frame has a native call of its own.
  if (layout->frame_is_entry ? frame[layout->frame_is_entry] : !layout->first_entry_owner) {
    found->ends_run = true;
    found->anchor = cursor->c_frame;
    cursor->c_frame = reader_word(reader, cursor->c_frame, layout->c_frame_previous);
  }
  return true;
}

// A new thread's state has its maker's id until it starts, but has no frame until then either.
static bool is_running_state_of(struct reader *reader, uintptr_t state, pthread_t thread) {
  struct frame_cursor cursor;
  return reader_word(reader, state, reader->layout->state_thread_id) == (uintptr_t)thread &&
         frames_begin(reader, state, &cursor) && cursor.frame;
}

uintptr_t frames_find_state(struct reader *reader, pthread_t thread, uintptr_t guess) {
  if (is_running_state_of(reader, guess, thread))
    return guess;
  const struct thread_list *list = &reader->python->thread_list;
  int searched = 0;
  for (uintptr_t interpreter = reader_word(reader, reader->python->runtime, list->first_interpreter);
       interpreter && searched++ < MAX_STATES_SEARCHED;
       interpreter = reader_word(reader, interpreter, list->next_interpreter)) {
    for (uintptr_t state = reader_word(reader, interpreter, list->first_state);
         state && searched++ < MAX_STATES_SEARCHED;
         state = reader_word(reader, state, reader->layout->state_next))
      if (is_running_state_of(reader, state, thread))
        return state;
  }
  return 0;
}
