#include "sampler/loop_samples.h"

#include "python/interpreter.h"
#include "writer/budget.h"

// A few dozen samples describe a loop. So each 256 bytes of code keep half as many each time that their count
// doubles: every loop gets some, and the recording grows with the logarithm of the run's length.
enum { REGION_BITS = 8, SAMPLES_PER_LEVEL = 24 };

// How many samples this one stands for; 0 if it is not to be kept.
static uint64_t draw(struct thread_loops *loops, uintptr_t address) {
  uint32_t seen = loops->samples_in[(address >> REGION_BITS) % CODE_REGIONS]++;
  unsigned level = budget_level(POOL_SAMPLES);
  if (level == LEVEL_SPENT)
    return 0;
  level += 31 - (unsigned)__builtin_clz(seen / SAMPLES_PER_LEVEL | 1);
  uint64_t weight = UINT64_C(1) << level;
  // By chance and not by turn, which could fall into step with the program's sweeps.
  return hash_mix(seen, (uintptr_t)loops) % weight == 0 ? weight : 0;
}

static uint32_t find_subnormals(const struct arch_loop_state *machine) {
  uint32_t found = 0;
  for (int i = 0; i < X86_REGISTER_COUNT; i++) {
    uint64_t as_double = machine->lanes[i][0] << 1;
    uint32_t as_float = (uint32_t)machine->lanes[i][0] << 1;
    found |= (uint32_t)(as_double != 0 && as_double >> 53 == 0) << i;
    found |= (uint32_t)(as_float != 0 && as_float >> 24 == 0) << (X86_REGISTER_COUNT + i);
  }
  return found;
}

static struct range readable_round(const struct module *module, uintptr_t address) {
  for (size_t i = 0; i < MAX_SEGMENTS; i++)
    if (range_holds(module->readable[i], address))
      return module->readable[i];
  return (struct range){0};
}

void loop_samples_take(struct thread *thread, const ucontext_t *context, uint32_t periods) {
  struct thread_loops *loops = loops_of(thread);
  uintptr_t unwinding[ARCH_REGISTER_COUNT];
  uintptr_t address = arch_read_context(context, unwinding);
  const struct module *module = modules_find(address);
  // Python's own loops are not the user's to change, and their many branches make them the costliest to
  // search.
  const struct interpreter *python = interpreter_in(module);
  STORE(loops->is_interpreting, python && python->is_alone);
  uint64_t weight = module && !loops->is_interpreting ? periods * draw(loops, address) : 0;
  if (!weight)
    return;
  struct loop_sample *sample = &loops->scratch;
  sample->header = (struct loop_sample_header){
      .time = clock_now(), .frame = frame_make(module->id, address - module->bias), .periods = weight};

  struct arch_loop_state machine;
  if (arch_read_loop_state(context, &machine)) {
    struct range code = readable_round(module, address);
    struct range stack = {unwinding[ARCH_STACK_POINTER], thread->stack.range.end};
    struct interrupted state = {.address = address,
                                .registers = machine.registers,
                                .code = (const uint8_t *)code.start,
                                .code_range = code,
                                .lanes = machine.lanes,
                                .stack = range_holds(thread->stack.range, stack.start) ? stack
                                                                                       : (struct range){0}};
    sample->header.count = (uint32_t)addresses_keep(&state, &loops->path, sample->values);
    sample->header.subnormal = sample->header.count ? find_subnormals(&machine) : 0;
    sample->header.is_page_fault = machine.is_after_fault;
    if (sample->header.count)
      STORE(loops->has_been_in_loop, true);
  }
  ring_push(&loops->ring, sample, sizeof sample->header + sample->header.count * sizeof *sample->values);
}

static void start_thread(struct thread *thread, const struct thread_origin *origin) {
  (void)origin;
  struct thread_loops *loops = loops_of(thread);
  memset(loops, 0, offsetof(struct thread_loops, scratch));
  loops->ring = (struct ring){.data = loops->ring_data, .size = sizeof loops->ring_data};
}

static void drain_thread(const struct turn *turn, struct thread *thread) {
  static struct loop_sample sample;
  struct thread_loops *loops = loops_of(thread);
  while (ring_length(&loops->ring)) {
    ring_pop(&loops->ring, &sample.header, sizeof sample.header);
    ring_pop(&loops->ring, sample.values, sample.header.count * sizeof *sample.values);
    loop_records_write(turn->facts, thread->id, &loops->log, &sample);
  }
}

static void write_vector_length(struct buffer *facts) {
  RESET_BY_FORK static bool was_written;
  if (!was_written && arch_scalable_vector_bits())
    RECORD(facts, RECORD_VECTOR_LENGTH, arch_scalable_vector_bits());
  was_written = true;
}

SUBSYSTEM(ORDER_OF_LOOP_SAMPLES, .local_size = sizeof(struct thread_loops), .start_thread = start_thread,
          .drain_thread = drain_thread, .define_process_ids = write_vector_length);
