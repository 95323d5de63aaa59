#include "mpi/packing.h"

#include "core/hash.h"
#include "core/map.h"
#include "writer/varint.h"

enum { RECENT_SHAPES = 1024 };

// The chunk that is being written. A call's shape is all of it but its times, and is known by its hash.
static struct {
  size_t call_count, part_count, distance;
  uint64_t shapes[MAX_PACKED_CALLS];
  ticks_t enters[MAX_PACKED_CALLS];
  // A direct-mapped cache of the last call with each shape. It may hold those of earlier chunks.
  uint16_t last_with[RECENT_SHAPES];
  // A stream is the parts of one kind, communicator, peer and tag. This gives its id, and below that its last
  // number.
  struct map streams;
} chunk;

struct cursor {
  const uint8_t *at, *end;
};

static uint64_t take(struct cursor *from) {
  uint64_t value = 0;
  from->at = varint_get(from->at, &value);
  return value;
}

// A call that is written out in full.
struct literal {
  struct buffer bytes;
  uint64_t shape;
};

static void put_shape(struct literal *to, uint64_t value) {
  buffer_number(&to->bytes, value);
  to->shape = hash_mix(to->shape, value);
}

// The time since a receive was posted differs each time, but the number of calls since then does not.
static uint64_t since_posting(ticks_t ticks) {
  ticks_t posted = chunk.enters[chunk.call_count] - ticks;
  size_t low = 0;
  for (size_t high = chunk.call_count; ticks && low < high;) {
    size_t middle = (low + high) / 2;
    if (chunk.enters[middle] < posted)
      low = middle + 1;
    else
      high = middle;
  }
  return ticks && chunk.enters[low] == posted ? (chunk.call_count - low) << 1 | 1 : ticks << 1;
}

static void put_part(struct literal *to, struct cursor *from) {
  uint64_t kind_and_flags = take(from);
  uint64_t kind = kind_and_flags >> PART_FLAG_BITS;
  uint64_t peer = take(from);
  uint64_t number = take(from);
  uint64_t communicator = kind_and_flags & PART_HAS_COMMUNICATOR ? take(from) : FIRST_COMMUNICATOR;
  uint64_t tag = kind_and_flags & PART_HAS_TAG ? take(from) : 0;
  uint64_t value = kind_and_flags & PART_HAS_VALUE ? take(from) : 0;

  uint64_t known = map_get(&chunk.streams, kind << 32 | communicator, peer << 32 | tag);
  uint64_t stream = known ? known >> 32 : chunk.streams.count + 1;
  if (!map_put(&chunk.streams, kind << 32 | communicator, peer << 32 | tag, stream << 32 | number))
    to->bytes.failed = true;
  if (known) {
    put_shape(to, stream);
    put_shape(to, zigzag((int64_t)number - (uint32_t)known));
  } else {
    to->shape = hash_mix(hash_mix(to->shape, stream), zigzag(1));
    NUMBERS(&to->bytes, 0, kind, communicator, peer, tag, number);
  }
  put_shape(to, kind == PART_RECEIVED || kind == PART_RECEIVED_OUT_OF_ORDER ? since_posting(value) : value);
  chunk.part_count++;
}

// How far back there is a call of that shape, or 0.
static size_t distance_to(uint64_t shape) {
  if (chunk.distance && chunk.shapes[chunk.call_count - chunk.distance] == shape)
    return chunk.distance;
  size_t last = chunk.last_with[shape % RECENT_SHAPES];
  return last < chunk.call_count && chunk.shapes[last] == shape ? chunk.call_count - last : 0;
}

// Returns its exit.
static ticks_t put_call(struct buffer *calls, ticks_t last_exit, struct cursor from) {
  static struct literal literal;
  ticks_t step = take(&from);
  ticks_t duration = take(&from);
  // It is longer only if the thread moved to a core whose clock lags.
  duration = duration < step ? duration : step;
  chunk.enters[chunk.call_count] = last_exit + step - duration;

  uint64_t site_and_flags = take(&from);
  literal.bytes.length = 0;
  literal.shape = hash_mix(0, site_and_flags);
  if (site_and_flags & CALL_HAS_BYTES)
    put_shape(&literal, take(&from));
  while (from.at < from.end)
    put_part(&literal, &from);
  calls->failed |= literal.bytes.failed;

  bool may_repeat = chunk.part_count <= MAX_PARTS_A_BYTE * calls->length;
  size_t distance = may_repeat ? distance_to(literal.shape) : 0;
  bool is_expected = distance && distance == chunk.distance;
  NUMBERS(calls, (step - duration) << 1 | !is_expected, duration);
  if (!distance) {
    buffer_number(calls, site_and_flags << 1);
    buffer_string(calls, literal.bytes.block.data, literal.bytes.length);
  } else if (!is_expected) {
    buffer_number(calls, distance << 1 | 1);
    chunk.distance = distance;
  }
  chunk.last_with[literal.shape % RECENT_SHAPES] = (uint16_t)chunk.call_count;
  chunk.shapes[chunk.call_count++] = literal.shape;
  return last_exit + step;
}

static ticks_t write_chunk(struct buffer *chunks, uint32_t thread, ticks_t start, struct cursor *queued) {
  static struct buffer calls;
  const uint8_t *first = queued->at;
  ticks_t end = start;
  calls.length = chunk.call_count = chunk.part_count = chunk.distance = 0;
  map_clear(&chunk.streams);
  while (queued->at < queued->end && chunk.call_count < MAX_PACKED_CALLS) {
    uint64_t length = take(queued);
    end = put_call(&calls, end, (struct cursor){queued->at, queued->at + length});
    queued->at += length;
  }
  chunks->failed |= calls.failed;
  size_t mark = chunk_begin(chunks);
  buffer_number(chunks, (uint64_t)(queued->at - first));
  buffer_bytes(chunks, calls.block.data, calls.length);
  chunk_end(chunks, mark, CHUNK_PACKED_CALLS, thread, start, end);
  return end;
}

ticks_t packing_write(struct buffer *chunks, uint32_t thread, ticks_t start, const uint8_t *queued,
                      size_t length) {
  for (struct cursor rest = {queued, queued + length}; rest.at < rest.end;)
    start = write_chunk(chunks, thread, start, &rest);
  return start;
}
