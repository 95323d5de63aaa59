#include "sampler/addresses.h"

#include <string.h>

#include "unwind/safe_read.h"
#include "writer/buffer.h"

enum { MAX_DECODED = 2048, MAX_SYSTEM_CALLS = 8 };

static bool is_jump(const struct x86_instruction *instruction) {
  return instruction->kind == X86_BRANCH || instruction->kind == X86_JUMP;
}

// False if it was visited before, or too many were.
static bool visit(struct loop_path *path, size_t *count, int32_t offset) {
  for (size_t i = 0; i < *count; i++)
    if (path->visited[i] == offset)
      return false;
  if (*count == MAX_PATH_JUMPS)
    return false;
  path->visited[(*count)++] = offset;
  return true;
}

// A depth-first search. It tries a backward branch first, and a forward one last, which finds the innermost
// loop in the code that compilers lay out.
static bool find_path(const struct interrupted *state, struct loop_path *path) {
  size_t visited = 0;
  size_t forks = 0;
  int64_t offset = 0;
  path->length = 0;
  for (int decoded = 0; decoded < MAX_DECODED && path->length < MAX_PATH_LENGTH; decoded++) {
    uintptr_t address = state->address + (uintptr_t)offset;
    struct x86_instruction next = {.kind = X86_STOP};
    if (range_holds(state->code_range, address) && offset == (int16_t)offset)
      next = x86_decode(state->code + (address - state->code_range.start), state->code_range.end - address);
    next.offset = (int32_t)offset;
    path->instructions[path->length++] = next;
    offset += next.length;
    if (next.kind == X86_STOP || (is_jump(&next) && !visit(path, &visited, next.offset))) {
      if (forks == 0)
        return false;
      offset = path->forks[--forks].offset;
      path->length = path->forks[forks].length;
    } else if (next.kind == X86_JUMP) {
      offset += next.displacement;
    } else if (next.kind == X86_BRANCH) {
      bool is_backward = next.displacement < 0;
      path->forks[forks].offset = (int32_t)(is_backward ? offset : offset + next.displacement);
      path->forks[forks++].length = (uint32_t)path->length;
      offset += is_backward ? next.displacement : 0;
    }
    if (offset == 0)
      return true;
  }
  return false;
}

struct roles {
  register_set written;  // anywhere on the path
  register_set counters; // written only by steps
  register_set wanted;   // at the sample, on their way to an address
  register_set narrow;   // at the sample, made from a byte or two
};

// Each flow goes round twice, as what holds at the end of the path holds at its start.
enum { ROUNDS = 2 };

static register_set follow_narrow(const struct x86_instruction *each, register_set narrow) {
  return each->kind == X86_NARROW || each->reads & narrow ? narrow | each->writes : narrow & ~each->writes;
}

// Liveness analysis, backward, in which only a use as an address makes a value live.
static void find_wanted(struct loop_path *path, struct roles *roles) {
  register_set wanted = roles->counters;
  for (int round = 0; round < ROUNDS; round++) {
    for (size_t i = path->length; i-- > 0;) {
      const struct x86_instruction *each = &path->instructions[i];
      bool passes_on = (each->kind == X86_LINEAR || each->kind == X86_STEP) && each->writes & wanted;
      path->feeds_address[i] = passes_on;
      path->is_bound[i] = false;
      wanted = (wanted & ~each->writes) | (passes_on ? each->reads : 0) | each->addresses;
    }
  }
  roles->wanted = wanted;
}

// A loop that is short of registers loads its bound into one, before the comparison `at`.
static void mark_reloaded_bound(struct loop_path *path, size_t at, register_set compared) {
  for (size_t back = 1; back < path->length; back++) {
    size_t i = (at + path->length - back) % path->length;
    const struct x86_instruction *each = &path->instructions[i];
    if (each->writes & compared) {
      path->is_bound[i] |= each->kind == X86_LINEAR && each->loads && !each->reads;
      return;
    }
  }
}

// A bound is what a counter or a moving pointer, or a copy of one, is compared with, and the loop never
// changes.
static void find_bounds(struct loop_path *path, struct roles *roles) {
  register_set moving = 0;
  for (int round = 0; round < ROUNDS; round++) {
    moving |= roles->wanted & roles->written;
    for (size_t i = 0; i < path->length; i++) {
      const struct x86_instruction *each = &path->instructions[i];
      if (each->kind == X86_COMPARE && each->reads & moving) {
        roles->wanted |= each->reads & ~roles->written;
        path->is_bound[i] = true;
        mark_reloaded_bound(path, i, each->reads & ~moving);
      }
      bool is_linear = each->kind == X86_LINEAR && !each->loads;
      if (is_linear && each->reads && !(each->reads & ~moving))
        moving |= each->writes;
      else if (each->kind != X86_STEP && !(is_linear && each->reads & each->writes))
        moving &= ~each->writes;
    }
  }
}

static struct roles find_roles(struct loop_path *path) {
  struct roles roles = {0};
  register_set computed = 0;
  for (int round = 0; round < ROUNDS; round++) {
    for (size_t i = 0; i < path->length; i++) {
      const struct x86_instruction *each = &path->instructions[i];
      roles.written |= each->writes;
      computed |= each->kind == X86_STEP ? 0 : each->writes;
      roles.narrow = follow_narrow(each, roles.narrow);
    }
  }
  roles.counters = roles.written & ~computed;
  find_wanted(path, &roles);
  find_bounds(path, &roles);
  return roles;
}

struct keeper {
  const struct interrupted *state;
  struct kept_value *kept;
  size_t count;
  int system_calls;
};

// Whether it reads as text, or as a float of any ordinary size.
static bool may_be_data(uint64_t value) {
  if (value >> 28 != 0 && value >> 32 == 0)
    return true;
  uint64_t rest = value;
  while ((uint8_t)rest >= ' ' && (uint8_t)rest <= '~')
    rest >>= 8;
  return value != 0 && rest == 0;
}

// No address has over 47 bits, while a double has, and so has a word of text. A value is `doubtful` when the
// thread may have come by another way than the path, and then holds something else there.
static void keep(struct keeper *keeper, uint32_t place, uint64_t value, bool is_doubtful) {
  const uint64_t limit = UINT64_C(1) << 47;
  if (keeper->count < MAX_KEPT_VALUES && value + limit < 2 * limit && !(is_doubtful && may_be_data(value)))
    keeper->kept[keeper->count++] = (struct kept_value){(int64_t)value, place};
}

static void keep_registers(struct keeper *keeper, register_set set, bool is_doubtful) {
  for (uint32_t number = 0; number < X86_REGISTER_COUNT; number++)
    if (set >> number & 1)
      keep(keeper, number, keeper->state->registers[number], is_doubtful);
}

static uint32_t place_at(int32_t offset) {
  return X86_REGISTER_COUNT + (uint32_t)zigzag(offset);
}

// Compilers also gather elements that are a constant stride apart, which only a second index shows.
static void keep_indices(struct keeper *keeper, const struct x86_instruction *gather) {
  const uint64_t *lanes = keeper->state->lanes[gather->index];
  uint64_t first = gather->is_wide ? lanes[0] : (uint32_t)lanes[0];
  uint64_t second = gather->is_wide ? lanes[1] : lanes[0] >> 32;
  size_t count = keeper->count;
  keep(keeper, place_at(gather->offset), first, true);
  if (keeper->count > count)
    keep(keeper, place_at(gather->offset + 1), (second - first) * gather->scale, false);
}

static void keep_loaded(struct keeper *keeper, const struct x86_instruction *load, const uint64_t *registers,
                        bool is_doubtful) {
  uintptr_t address = (uintptr_t)(int64_t)load->displacement;
  if (load->base == X86_RIP)
    address += keeper->state->address + (uintptr_t)(int64_t)load->offset + load->length;
  else if (load->base != X86_NONE)
    address += registers[load->base];
  if (load->index != X86_NONE)
    address += registers[load->index] * load->scale;

  uint64_t value = 0;
  size_t size = load->is_wide ? sizeof(uint64_t) : sizeof(uint32_t);
  if (range_holds(keeper->state->stack, address) && range_holds(keeper->state->stack, address + size))
    memcpy(&value, (const void *)address, size);
  else if (keeper->system_calls++ >= MAX_SYSTEM_CALLS || !safe_read(&value, address, size))
    return;
  keep(keeper, place_at(load->offset), value, is_doubtful);
}

// A sample lands after the slow instruction, whose address is often no longer needed. So this goes back
// through the instructions that led straight to the sample. An index that has been overwritten is loaded
// again.
static void keep_recent(struct keeper *keeper, const struct loop_path *path, const struct roles *roles) {
  uint64_t earlier[X86_REGISTER_COUNT];
  memcpy(earlier, keeper->state->registers, sizeof earlier);
  register_set lost = 0;
  register_set used = 0;
  for (size_t i = path->length; i-- > 0 && !is_jump(&path->instructions[i]);) {
    const struct x86_instruction *each = &path->instructions[i];
    bool is_overwritten = each->writes & lost;
    if (each->kind != X86_STEP)
      lost |= each->writes;
    else if (each->writes)
      earlier[__builtin_ctz(each->writes)] -= (uint64_t)(int64_t)each->step;
    used |= each->addresses & ~lost;
    if (!keeper->state->lanes)
      continue;
    if (each->kind == X86_GATHER && i + 1 == path->length && each->index != X86_NONE) {
      keep_indices(keeper, each);
    } else if (each->loads && path->feeds_address[i] && is_overwritten && each->addresses & roles->written &&
               !(each->addresses & lost)) {
      keep_loaded(keeper, each, earlier, true);
    }
  }
  keep_registers(keeper, used & ~roles->wanted & ~roles->narrow, true);
}

// Whether the path uses the same memory as its `at`-th instruction for anything else, or has wanted it
// before.
static bool is_shared_or_taken(const struct loop_path *path, size_t at) {
  const struct x86_instruction *load = &path->instructions[at];
  for (size_t i = 0; i < path->length; i++) {
    const struct x86_instruction *each = &path->instructions[i];
    if (each->displacement == load->displacement && each->has_memory && each->base == load->base &&
        each->index == load->index && (!each->loads || (i < at && path->feeds_address[i])))
      return true;
  }
  return false;
}

// A loop with many arrays keeps their addresses, strides and its bound on the stack, or behind a pointer.
static void keep_variables(struct keeper *keeper, const struct loop_path *path, const struct roles *roles,
                           bool are_bounds) {
  for (size_t i = 0; i < path->length && keeper->count < MAX_KEPT_VALUES; i++) {
    const struct x86_instruction *each = &path->instructions[i];
    if (each->loads && (are_bounds ? path->is_bound[i] : path->feeds_address[i]) &&
        !(each->addresses & roles->written) && !is_shared_or_taken(path, i))
      keep_loaded(keeper, each, keeper->state->registers, false);
  }
}

size_t addresses_keep(const struct interrupted *state, struct loop_path *path, struct kept_value *kept) {
  if (!find_path(state, path))
    return 0;
  struct roles roles = find_roles(path);
  struct keeper keeper = {.state = state, .kept = kept};
  keep_registers(&keeper, roles.wanted & ~roles.narrow, false);
  keep_recent(&keeper, path, &roles);
  if (state->lanes) {
    // Bounds come first, as a long loop has more variables than are kept.
    keep_variables(&keeper, path, &roles, true);
    keep_variables(&keeper, path, &roles, false);
  }
  return keeper.count;
}
