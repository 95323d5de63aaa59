// The numbers of the recording format, which docs/reference/format.md describes. None may change meaning.
#pragma once

#include <stdint.h>

#define FORMAT_MAGIC "RANKLENS"
enum { FORMAT_VERSION = 2 };

struct file_header {
  char magic[8];
  uint32_t version, reserved;
};

enum chunk_kind {
  CHUNK_FACTS = 1,
  CHUNK_TOTALS,
  // 3 and 4 are version 1's samples and calls.
  CHUNK_SLOT = 5,
  CHUNK_SNAPSHOT,
  CHUNK_STALLS,
  CHUNK_PACKED_SAMPLES,
  CHUNK_PACKED_CALLS
};

// In one chunk. They bound the memory that a reader needs for it.
enum { MAX_PACKED_CALLS = 4096, MAX_PARTS_A_BYTE = 4 };

struct chunk_header {
  uint32_t checksum, length, kind, thread;
  uint64_t start, end;
};

enum record_kind {
  // In CHUNK_FACTS.
  RECORD_PROCESS = 1,
  RECORD_VARIABLE,
  RECORD_ANCHOR,
  RECORD_USAGE,
  RECORD_ENDING,
  RECORD_MODULE,
  RECORD_NODE,
  RECORD_THREAD,
  RECORD_AFFINITY,
  RECORD_THINNING,
  RECORD_WORLD,
  RECORD_FINALIZE,
  RECORD_FUNCTION,
  RECORD_SITE,
  RECORD_GROUP,
  RECORD_COMMUNICATOR,
  RECORD_TOPOLOGY,
  RECORD_USABLE_CPUS,
  RECORD_COUNTERS_REFUSED,
  RECORD_PARENTS = 30,
  RECORD_CHILDREN,
  // In CHUNK_TOTALS.
  RECORD_SAMPLE_TOTAL = 32,
  RECORD_CALL_TOTAL,
  RECORD_PEER_TOTAL,
  RECORD_THREAD_STATE,
  RECORD_IN_CALL,
  RECORD_CPU_TOTALS,
  RECORD_BLOCKED_TOTAL,
  RECORD_COUNTERS,
  RECORD_POSITION = 48,
  RECORD_POLLING,
  RECORD_AWAITED,
  RECORD_PROGRESS,
  RECORD_COLLECTIVE_COUNTS,
  RECORD_MESSAGE_COUNTS,
  RECORD_PAST_COLLECTIVE,
  RECORD_FETCHED_TOTAL,
  // From here to 95 are the records of openmp/.
  RECORD_FIRST_OPENMP = 64,
  // In CHUNK_FACTS.
  RECORD_FORKED = 224,
  RECORD_SERVICE,
};

// Module ids below MODULE_FIRST_FILE stand for something other than a file.
enum { MODULE_UNKNOWN, MODULE_LOST_CALLERS, MODULE_MPI_FUNCTION, MODULE_PYTHON, MODULE_FIRST_FILE = 8 };

// The status that goes with ENDING_SIGNAL is the signal's number.
enum ending {
  ENDING_EXIT = 1,
  ENDING_LAST_THREAD,
  ENDING_MPI_ABORT,
  ENDING_SIGNAL,
  ENDING_EXEC,
  ENDING_SECCOMP
};

// What a blocked thread waits for. Those from BLOCK_SLEEP to BLOCK_OUTPUT are recorded with their stacks.
enum block_reason {
  BLOCK_NONE,
  BLOCK_OTHER,
  BLOCK_MPI,
  BLOCK_FUTEX,
  BLOCK_PAGE_FAULT,
  BLOCK_SLEEP,
  BLOCK_FILE_READ,
  BLOCK_FILE_WRITE,
  BLOCK_FILE_SYNC,
  BLOCK_FILE_METADATA,
  BLOCK_OUTPUT, // writing to a pipe or a terminal
  BLOCK_GIL,
};

enum counters_refusal {
  COUNTERS_ABSENT = 1,
  COUNTERS_FORBIDDEN,
  COUNTERS_TURNED_OFF,
  COUNTERS_LEFT_TO_PROGRAM,
  COUNTERS_NO_DESCRIPTORS, // the writer shares the program's table
};

// The timeline's budget is split into pools, each thinned on its own.
enum pool { POOL_SAMPLES, POOL_WINDOWS, POOL_LONG_CALLS, POOL_COUNT };

// What an MPI call did, one part for each message or collective.
enum part_kind {
  PART_SEND = 1,
  PART_SEND_STARTED,
  PART_SEND_DONE,
  PART_RECEIVE_POSTED,
  PART_RECEIVED,
  PART_RECEIVED_OUT_OF_ORDER,
  PART_PROBED,
  PART_COLLECTIVE,
  PART_COLLECTIVE_STARTED,
  PART_COLLECTIVE_DONE,
  PART_PUT,    // data for a peer that no receive matches: one-sided and partitioned
  PART_POLLED, // the polls that found nothing just before this one
  PART_GET,    // data that a one-sided call fetched from a peer
};

enum awaited_kind { AWAITED_UNKNOWN, AWAITED_SEND, AWAITED_RECEIVE, AWAITED_COLLECTIVE };

// In the low bits of a channel's communicator. A wildcard is a posted receive that no channel has counted
// yet.
enum channel_kind { CHANNEL_SENT, CHANNEL_RECEIVED, CHANNEL_WILDCARD };
enum { CHANNEL_KIND_BITS = 2 };

// In the low bits of a call's site and of a queued part's kind. A field without its flag is left out: it is
// 0, or for a communicator the first, MPI_COMM_WORLD.
enum { CALL_IN_WINDOW = 1, CALL_HAS_BYTES = 2, CALL_BYTES_ARE_FIRST_VALUE = 4, CALL_FLAG_BITS = 3 };
enum {
  PART_HAS_COMMUNICATOR = 1,
  PART_HAS_TAG = 2,
  PART_HAS_VALUE = 4,
  PART_FLAG_BITS = 3,
  FIRST_COMMUNICATOR = 1
};

// Calls are totalled by duration: bucket b holds those of under 2^b ticks. Polls that found nothing have
// their own.
enum { BUCKET_EMPTY_POLLS = 0, BUCKET_COUNT = 48 };
