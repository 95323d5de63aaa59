// Works out what data clauses copy, by the rules that OpenACC and OpenMP share. GCC's and LLVM's runtimes are
// given the clauses, but do not tell what they make of them, and without a device they do nothing at all.
#pragma once

#include "offload/rows.h"

enum item_flag {
  ITEM_TO = 1 << 0,
  ITEM_FROM = 1 << 1,
  // Copied even when the block is there already, or stays.
  ITEM_ALWAYS = 1 << 2,
  // Leaves the device however often it was entered.
  ITEM_FINAL = 1 << 3,
  // The program could not go on if it were absent. So it got there unseen, as a declared variable does.
  ITEM_PRESENT = 1 << 4,
  // Copied to or from memory that no block stands for, like a firstprivate array.
  ITEM_UNMAPPED = 1 << 5,
  // A part of a structure, which comes and goes with the item for the whole.
  ITEM_MEMBER = 1 << 6,
};

// One variable of a clause.
struct item {
  uintptr_t start;
  size_t size; // 0 for a pointer, which refers to a block but makes none
  unsigned flags;
  struct row *upload, *download;
};

// An operation with none of these is an update.
enum step_flag { STEP_ENTER = 1 << 0, STEP_EXIT = 1 << 1, STEP_STRUCTURED = 1 << 2 };

// What one directive does to the data of one device.
struct operation {
  unsigned steps;
  int device;
  uint64_t round;
  size_t item_count;
  const struct item *items;
};

// A thread's room for operations that have to be put off. A zeroed struct is empty.
struct backlog {
  struct postponed *last_used;
  size_t capacity;
  struct arena arena;
};

// Adds the operation's copies to its items' rows, now or soon. Any thread may call it, and none waits.
void mapping_submit(struct backlog *backlog, const struct operation *operation);

// Applies the operations that were put off.
void mapping_catch_up(void);

// For the writer, before the last totals of a thread that has ended: waits until its operations are applied.
void mapping_finish(const struct backlog *backlog);
