// What the writer thread takes from the OpenACC and OpenMP target recorders.
#include "offload/state.h"
#include "writer/buffer.h"

static void write_text(struct buffer *facts, struct text text) {
  buffer_string(facts, text.length ? text.start : "", text.length);
}

static void write_row(struct buffer *facts, const struct row *row) {
  size_t mark = record_begin(facts, RECORD_OFFLOAD_ROW);
  buffer_number(facts, row->id);
  buffer_number(facts, row->origin.interface);
  buffer_number(facts, row->subject.event);
  buffer_number(facts, zigzag(row->origin.device));
  buffer_frame(facts, row->origin.frame);
  write_text(facts, row->origin.file);
  write_text(facts, row->origin.function);
  buffer_number(facts, row->origin.line);
  write_text(facts, row->subject.name);
  buffer_number(facts, row->subject.implicitness);
  record_end(facts, mark);
}

static void define_rows(struct buffer *facts) {
  for (struct offload_thread *state = offload_states_first(); state; state = state->next) {
    for (struct row *row = LOAD(state->rows.newest); row && !row->is_defined; row = row->next) {
      row->is_defined = true;
      write_row(facts, row);
    }
  }
}

static void write_total(struct buffer *totals, struct row *row, bool seal) {
  uint64_t fields[1 + ROW_SUM_COUNT] = {row->id};
  bool has_grown = false;
  for (int sum = 0; sum < ROW_SUM_COUNT; sum++) {
    uint64_t added = LOAD(row->sums[sum]) - row->sealed[sum];
    fields[1 + sum] = added;
    has_grown |= added > 0;
    row->sealed[sum] += seal ? added : 0;
  }
  if (has_grown)
    record_numbers(totals, RECORD_OFFLOAD_TOTAL, fields, COUNT_OF(fields));
}

static void write_totals(struct buffer *totals, struct thread *thread, bool seal) {
  const struct offload_thread *state = LOAD(thread->locals[ORDER_OF_OFFLOAD]);
  if (!state)
    return;
  mapping_catch_up();
  if (thread->log.has_ended)
    mapping_finish(&state->backlog);
  for (struct row *row = LOAD(state->rows.newest); row; row = row->next)
    write_total(totals, row, seal);
}

static void release_thread(struct thread *thread) {
  if (thread->locals[ORDER_OF_OFFLOAD])
    offload_state_release(thread->locals[ORDER_OF_OFFLOAD]);
}

SUBSYSTEM(ORDER_OF_OFFLOAD, .write_thread_totals = write_totals, .release_thread = release_thread,
          .define_process_ids = define_rows);
