#include "io/io.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/map.h"
#include "core/memory.h"
#include "core/ring.h"
#include "io/counts.h"
#include "io/files.h"
#include "io/paths.h"
#include "sampler/nodes.h"

enum { IO_RING_SIZE = 128 * 1024, NO_DESCRIPTOR = -1 };

// A thread's rows in one period, past which new ones lose their stack and file.
enum { MAX_ROWS = 4096 };

// A closed descriptor can't be looked up, so it is taken for the file that it was last seen to be.
enum { REMEMBERED_DESCRIPTORS = 64 };

// A timer that expires during a sample interrupts the same call again, within this much CPU time.
enum { SAME_CALL_NS = 250 * 1000 };

// In the ring, a header is followed by its frames and its path.
struct call_header {
  uint64_t bytes, offset; // what it moved, and where in the file it ended; 0 when unknown
  uint32_t periods;
  int descriptor;
  uint16_t operation, depth, path_length;
  bool is_missing; // the call was given a name, and failed
};

// Only a thread that is sampled in a file call gets one.
struct call_queue {
  struct ring ring;
  uint8_t ring_data[IO_RING_SIZE];
  char scratch[sizeof(struct call_header) + MAX_STACK_DEPTH * sizeof(frame_t) + MAX_FILE_PATH];
  uint64_t last_offset, last_cpu_ns; // of the last sample that had an offset
};

struct row {
  uint64_t samples, periods, bytes, nearest_offset, furthest_offset, returns;
  uint64_t waits, blocked_ticks, blocked_bytes;
};

struct io_thread {
  struct call_queue *queue; // passes to the next thread, empty
  // The writer's own.
  struct map rows; // from a node, and a file, operation and size, to a row
  struct arena row_memory;
  uint64_t waiting_cpu_ns; // the thread's clock when it was last found blocked on a file
  struct {
    int descriptor;
    uint32_t file;
  } last_seen[REMEMBERED_DESCRIPTORS];
};

static struct io_thread *io_of(const struct thread *thread) {
  return thread->locals[ORDER_OF_IO];
}

static bool moves_data(enum file_operation operation) {
  return operation == FILE_READ || operation == FILE_WRITE;
}

static struct call_queue *find_queue(struct io_thread *io) {
  struct call_queue *queue = io->queue ? NULL : pages_allocate(sizeof *queue);
  if (queue) {
    queue->ring = (struct ring){.data = queue->ring_data, .size = sizeof queue->ring_data};
    STORE(io->queue, queue);
  }
  return io->queue;
}

static uint64_t offset_after(struct file_call call, const struct arch_system_call *made) {
  if (call.takes_offset && (long)made->arguments[3] >= 0)
    return made->arguments[3] + (uint64_t)made->result;
  long offset = syscall(SYS_lseek, (int)made->arguments[0], 0L, SEEK_CUR);
  return offset > 0 ? (uint64_t)offset : 0;
}

// The path is found now, before the thread can close the descriptor and open another file under its number.
static void describe_call(pid_t tid, struct file_call call, const struct arch_system_call *made,
                          struct call_header *header, char *path) {
  header->is_missing = call.takes_path && made->result < 0;
  if (moves_data(call.operation) && made->result > 0)
    header->bytes = (uint64_t)made->result;
  if (call.operation == FILE_OPEN && made->result >= 0) {
    header->descriptor = (int)made->result;
    header->path_length = (uint16_t)path_of_descriptor(tid, header->descriptor, path);
  } else if (made->has_first_argument) {
    header->descriptor = call.takes_path ? NO_DESCRIPTOR : (int)made->arguments[0];
    if (call.operation != FILE_CLOSE)
      header->path_length = (uint16_t)path_of_call(tid, call, made->arguments, path);
    // A device may do anything on a seek.
    if (header->bytes && header->path_length && path[0] == '/' &&
        (strncmp(path, "/dev/", strlen("/dev/")) != 0 ||
         strncmp(path, "/dev/shm/", strlen("/dev/shm/")) == 0))
      header->offset = offset_after(call, made);
  }
}

// Taken for a second call, it would seem to go over the same bytes again.
static bool is_same_call(struct call_queue *queue, uint64_t offset) {
  uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  bool is_same = offset == queue->last_offset && cpu_ns - queue->last_cpu_ns < SAME_CALL_NS;
  queue->last_offset = offset;
  queue->last_cpu_ns = cpu_ns;
  return is_same;
}

void io_note_sample(struct thread *thread, const ucontext_t *context, const struct sample *sample) {
  struct arch_system_call made;
  if (!sample->header.periods || !arch_read_system_call(context, &made))
    return;
  struct file_call call = file_call_by_stack(context, thread->stack);
  struct call_queue *queue = call.operation ? find_queue(io_of(thread)) : NULL;
  if (!queue)
    return;
  struct call_header header = {.periods = sample->header.periods,
                               .descriptor = NO_DESCRIPTOR,
                               .operation = (uint16_t)call.operation,
                               .depth = sample->header.depth};
  size_t path_start = sizeof header + header.depth * sizeof(frame_t);
  describe_call(thread->tid, call, &made, &header, queue->scratch + path_start);
  if (header.offset && is_same_call(queue, header.offset))
    header.offset = 0;
  memcpy(queue->scratch, &header, sizeof header);
  memcpy(queue->scratch + sizeof header, sample->frames, header.depth * sizeof(frame_t));
  ring_push(&queue->ring, queue->scratch, path_start + header.path_length);
}

// Requests share a row when their sizes are within a factor of two. NULL when memory ran out.
static struct row *find_row(struct io_thread *io, uint64_t node, uint32_t file, enum file_operation operation,
                            uint64_t bytes) {
  uint64_t kind = (uint64_t)(bytes ? 64 - __builtin_clzll(bytes) : 0) << 8 | operation;
  uint64_t key = (uint64_t)file << 16 | kind;
  if (io->rows.count >= MAX_ROWS && !map_get(&io->rows, node, key)) {
    node = 0;
    key = (uint64_t)FILE_BEYOND_LIMIT << 16 | kind;
  }
  struct row *row = (struct row *)map_get(&io->rows, node, key);
  if (row)
    return row;
  row = arena_allocate(&io->row_memory, sizeof *row);
  return row && map_put(&io->rows, node, key, (uintptr_t)row) ? row : NULL;
}

static uint32_t track_descriptor(struct io_thread *io, int descriptor, enum file_operation operation,
                                 uint32_t file) {
  if (descriptor < 0)
    return file;
  __typeof__(*io->last_seen) *seen = &io->last_seen[descriptor % REMEMBERED_DESCRIPTORS];
  if (file != FILE_UNKNOWN) {
    seen->descriptor = descriptor;
    seen->file = file;
  }
  return operation == FILE_CLOSE && seen->descriptor == descriptor ? seen->file : file;
}

static void drain_thread(const struct turn *turn, struct thread *thread) {
  static struct sample stack;
  static char path[MAX_FILE_PATH];
  struct io_thread *io = io_of(thread);
  struct call_queue *queue = LOAD(io->queue);
  while (queue && ring_length(&queue->ring)) {
    struct call_header call;
    ring_pop(&queue->ring, &call, sizeof call);
    stack.header.depth = call.depth;
    ring_pop(&queue->ring, stack.frames, call.depth * sizeof(frame_t));
    ring_pop(&queue->ring, path, call.path_length);
    uint32_t file = (call.is_missing ? files_find_missing : files_find)(turn->facts, path, call.path_length);
    file = track_descriptor(io, call.descriptor, call.operation, file);
    struct row *row = find_row(io, samples_find_node(turn->facts, &stack), file, call.operation, call.bytes);
    if (!row)
      continue;
    row->samples++;
    row->periods += call.periods;
    row->bytes += call.bytes;
    row->returns += call.offset && !files_advance(file, call.operation, call.offset);
    if (call.offset && (!row->nearest_offset || call.offset < row->nearest_offset))
      row->nearest_offset = call.offset;
    if (call.offset > row->furthest_offset)
      row->furthest_offset = call.offset;
  }
}

struct file_wait io_find_wait(struct buffer *facts, struct thread *thread, struct file_call call,
                              const uintptr_t *arguments, uint64_t cpu_ns) {
  static char path[MAX_FILE_PATH];
  io_of(thread)->waiting_cpu_ns = cpu_ns;
  // A close gives up its descriptor first, and another thread may have taken the number since.
  size_t length = call.operation == FILE_CLOSE ? 0 : path_of_call(thread->tid, call, arguments, path);
  uint32_t file = clock_ns(thread->cpu_clock) == cpu_ns ? files_find(facts, path, length) : FILE_UNKNOWN;
  int descriptor = call.takes_path ? NO_DESCRIPTOR : (int)arguments[0];
  return (struct file_wait){.operation = call.operation,
                            .file = track_descriptor(io_of(thread), descriptor, call.operation, file),
                            .bytes = moves_data(call.operation) && !call.takes_vector ? arguments[2] : 0};
}

void io_add_wait(struct thread *thread, struct file_wait *wait, ticks_t ticks) {
  struct row *row = find_row(io_of(thread), wait->node, wait->file, wait->operation, wait->bytes);
  if (!row)
    return;
  row->blocked_ticks += ticks;
  if (!wait->is_counted) {
    wait->is_counted = true;
    row->waits++;
    row->blocked_bytes += wait->bytes;
  }
}

static void write_totals(struct buffer *totals, struct thread *thread, bool seal) {
  struct io_thread *io = io_of(thread);
  for (size_t i = 0; i < io->rows.capacity; i++) {
    const struct map_entry *entry = &io->rows.entries[i];
    const struct row *row = (const struct row *)entry->value;
    if (row)
      RECORD(totals, RECORD_FILE_TOTAL, entry->first, entry->second >> 16, entry->second & UINT8_MAX,
             row->samples, row->periods, row->bytes, row->nearest_offset, row->furthest_offset, row->returns,
             row->waits, row->blocked_ticks, row->blocked_bytes);
  }
  if (thread->id == 0)
    io_counts_write(totals, thread->tid);
  if (seal) {
    map_free(&io->rows);
    arena_free(&io->row_memory);
  }
}

static void release_thread(struct thread *thread) {
  memset(io_of(thread)->last_seen, 0, sizeof io_of(thread)->last_seen);
}

// A thread that still waits for a file may mean a server that does not answer, which would hold the last
// turn.
static void finish(struct buffer *facts) {
  for (const struct thread *thread = threads_first(); thread; thread = thread->next)
    if (LOAD(thread->state) == THREAD_RUNNING && clock_ns(thread->cpu_clock) == io_of(thread)->waiting_cpu_ns)
      return;
  struct turn turn = {.facts = facts};
  for (struct thread *thread = threads_first(); thread; thread = thread->next)
    drain_thread(&turn, thread);
  files_write_sizes(facts);
}

static void start(void) {
  file_calls_start();
  io_counts_start();
}

SUBSYSTEM(ORDER_OF_IO, .local_size = sizeof(struct io_thread), .start = start, .drain_thread = drain_thread,
          .write_thread_totals = write_totals, .release_thread = release_thread, .finish = finish);
