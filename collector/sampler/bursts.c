// Bursts of four samples about 200 µs apart, whose addresses give a loop's rate. They come from perf's
// software clock, which needs no privilege or hardware counter, and sends the program no signal. For the
// writer thread.
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/settings.h"
#include "sampler/loop_samples.h"
#include "writer/budget.h"
#include "writer/file.h"

#define ORDER_OF_BURSTS 45

// The threads of a process run the same loops, so a few stand for all.
enum { MAX_THREADS = 4, BURST_LENGTH = 4, CODE_WINDOW = 8192, CODE_MARGIN = 3072 };

// Periods vary, so that a sweep which repeats about once a period is not taken for a slow one.
static const uint64_t shortest_period_ns = 150 * NS_PER_MS / 1000;

// The clock runs for one part in COST_RATIO of a thread's time. The gap between bursts is a part of the
// process's age, so that a short run has a few in each of its loops and a long one pays little. In middle
// age it is constant.
enum { COST_RATIO = 100, BURSTS_IN_YOUTH = 40, BURSTS_IN_AGE = 200 };
static const uint64_t shortest_gap_ns = 25 * NS_PER_MS;
static const uint64_t usual_gap_ns = 250 * NS_PER_MS;

// The clock also interrupts the kernel, but gives no sample there. A burst that has run this long is given
// up.
static const uint64_t longest_burst_ns = 5 * NS_PER_MS;
// A program starts by touching its arrays, which is in the kernel. So this much is not paid for by a pause.
static const uint64_t allowance_ns = 100 * NS_PER_MS;

struct perf_sample {
  struct perf_event_header header;
  uint64_t address, time_ns, abi;
  uint64_t registers[X86_REGISTER_COUNT];
};

struct burst_state {
  void *mapping; // NULL while no event is open
  int descriptor;
  unsigned awaited;
  uint64_t period_ns, counted_ns, due_ns, previous_ns, overrun_ns;
  ticks_t armed;
};

static bool is_refused;
RESET_BY_FORK static int open_count;

static struct burst_state *burst_of(const struct thread *thread) {
  return thread->locals[ORDER_OF_BURSTS];
}

static size_t page_size(void) {
  return (size_t)getpagesize();
}

static void open_event(struct burst_state *burst, pid_t tid) {
  struct perf_event_attr attributes = {
      .type = PERF_TYPE_SOFTWARE,
      .size = PERF_ATTR_SIZE_VER3,
      .config = PERF_COUNT_SW_TASK_CLOCK,
      .sample_period = shortest_period_ns,
      .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER,
      .sample_regs_user = ARCH_PERF_REGISTERS,
      .disabled = 1,
      .exclude_kernel = 1,
      .exclude_hv = 1,
  };
  int descriptor = (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
  if (descriptor < 0) {
    is_refused = errno != ESRCH;
    return;
  }
  void *mapping = mmap(NULL, 2 * page_size(), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (mapping == MAP_FAILED) {
    close(descriptor);
    is_refused = true;
    return;
  }
  *burst =
      (struct burst_state){.mapping = mapping, .descriptor = descriptor, .overrun_ns = burst->overrun_ns};
  open_count++;
}

static void close_event(struct thread *thread) {
  struct burst_state *burst = burst_of(thread);
  if (!burst->mapping)
    return;
  munmap(burst->mapping, 2 * page_size());
  close(burst->descriptor);
  burst->mapping = NULL;
  open_count--;
}

static void close_all(void) {
  for (struct thread *thread = threads_first(); thread; thread = thread->next)
    close_event(thread);
}

// The thread has run on, and its library may be gone, so the code is copied through the kernel. `copied` is
// what an earlier sample of the burst copied, which is nearly always enough.
static bool keep_addresses(const struct perf_sample *raw, struct loop_sample *sample, struct range *copied) {
  static uint8_t code[CODE_WINDOW];
  static struct loop_path path;
  const struct module *module = modules_find(raw->address);
  if (!module)
    return false;
  if (raw->address < copied->start + CODE_MARGIN || raw->address + CODE_MARGIN > copied->end) {
    struct range window = {raw->address - CODE_WINDOW / 2, raw->address + CODE_WINDOW / 2};
    window.start = range_holds(module->code, window.start) ? window.start : module->code.start;
    window.end = range_holds(module->code, window.end) ? window.end : module->code.end;
    *copied = (struct range){0};
    if (!safe_read(code, window.start, window.end - window.start))
      return false;
    *copied = window;
  }
  uint64_t registers[X86_REGISTER_COUNT];
  arch_order_perf_registers(raw->registers, registers);
  struct interrupted state = {
      .address = raw->address, .registers = registers, .code = code, .code_range = *copied};
  sample->header.frame = frame_make(module->id, raw->address - module->bias);
  sample->header.count = (uint32_t)addresses_keep(&state, &path, sample->values);
  return sample->header.count > 0;
}

static void write_sample(struct buffer *facts, struct thread *thread, const struct perf_sample *raw,
                         struct range *copied) {
  static struct loop_sample sample;
  struct burst_state *burst = burst_of(thread);
  uint64_t gap_ns = raw->time_ns - burst->previous_ns;
  // A longer gap means that the thread lost its CPU, or was in the kernel.
  bool follows = gap_ns > burst->period_ns / 2 && gap_ns < burst->period_ns + burst->period_ns / 4;
  sample.header = (struct loop_sample_header){.time = burst->armed, .gap_ns = follows ? (uint32_t)gap_ns : 0};
  bool is_in_loop = keep_addresses(raw, &sample, copied);
  if (is_in_loop)
    loop_records_write(facts, thread->id, &loops_of(thread)->log, &sample);
  burst->previous_ns = is_in_loop ? raw->time_ns : 0;
}

static void read_samples(struct buffer *facts, struct thread *thread) {
  struct burst_state *burst = burst_of(thread);
  struct perf_event_mmap_page *control = burst->mapping;
  struct ring ring = {.data = (uint8_t *)burst->mapping + page_size(),
                      .size = page_size(),
                      .pushed = LOAD(control->data_head),
                      .popped = control->data_tail};
  struct perf_sample raw;
  struct range copied = {0};
  while (ring_length(&ring)) {
    uint64_t start = ring.popped;
    ring_pop(&ring, &raw.header, sizeof raw.header);
    bool is_sample = raw.header.type == PERF_RECORD_SAMPLE;
    burst->awaited -= is_sample && burst->awaited;
    if (is_sample && raw.header.size == sizeof raw) {
      ring_pop(&ring, &raw.address, sizeof raw - sizeof raw.header);
      write_sample(facts, thread, &raw, &copied);
    }
    ring.popped = start + raw.header.size;
  }
  STORE(control->data_tail, ring.popped);
}

static void pay_for(struct burst_state *burst, uint64_t ran_ns, uint64_t now_ns) {
  burst->overrun_ns += ran_ns;
  if (burst->overrun_ns > allowance_ns)
    burst->due_ns = now_ns + ran_ns * COST_RATIO;
}

// Collects the burst under way, and if it is over, sets when the next is due.
static void collect(struct buffer *facts, struct thread *thread, uint64_t now_ns) {
  struct burst_state *burst = burst_of(thread);
  read_samples(facts, thread);
  uint64_t counted_ns = 0;
  if (read(burst->descriptor, &counted_ns, sizeof counted_ns) < 0)
    counted_ns = burst->counted_ns + longest_burst_ns;
  uint64_t ran_ns = counted_ns - burst->counted_ns;
  if (ran_ns >= longest_burst_ns) {
    pay_for(burst, ran_ns, now_ns);
    close_event(thread);
  } else if (!burst->awaited) {
    burst->counted_ns = counted_ns;
    if (ran_ns > 2 * BURST_LENGTH * burst->period_ns)
      pay_for(burst, ran_ns, now_ns);
  }
}

// The kernel turns the event off by itself after the last sample.
static void arm(struct thread *thread, uint64_t now_ns, uint64_t gap_ns) {
  struct burst_state *burst = burst_of(thread);
  burst->period_ns = shortest_period_ns + hash_mix(now_ns, thread->id) % (shortest_period_ns * 2 / 3);
  burst->armed = clock_now();
  burst->previous_ns = 0;
  burst->due_ns = now_ns + gap_ns * 2 / 3;
  if (ioctl(burst->descriptor, PERF_EVENT_IOC_PERIOD, &burst->period_ns) == 0 &&
      ioctl(burst->descriptor, PERF_EVENT_IOC_REFRESH, BURST_LENGTH) == 0)
    burst->awaited = BURST_LENGTH;
}

static uint64_t gap_at(uint64_t age_ns) {
  if (age_ns < BURSTS_IN_YOUTH * shortest_gap_ns)
    return shortest_gap_ns;
  if (age_ns < BURSTS_IN_YOUTH * usual_gap_ns)
    return age_ns / BURSTS_IN_YOUTH;
  return age_ns < BURSTS_IN_AGE * usual_gap_ns ? usual_gap_ns : age_ns / BURSTS_IN_AGE;
}

static uint64_t look(struct buffer *facts) {
  if (!ARCH_PERF_REGISTERS || !settings.uses_counters || !file_has_own_descriptors())
    return UINT64_MAX;
  uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
  uint64_t gap_ns = gap_at(now_ns - clock_first_anchor.monotonic_ns);
  bool is_busy = false;
  for (struct thread *thread = threads_first(); thread; thread = thread->next) {
    if (LOAD(thread->state) != THREAD_RUNNING || thread->made_in_call ||
        !LOAD(loops_of(thread)->has_been_in_loop))
      continue;
    struct burst_state *burst = burst_of(thread);
    if (burst->mapping && burst->awaited)
      collect(facts, thread, now_ns);
    if (now_ns < burst->due_ns || budget_level(POOL_SAMPLES) == LEVEL_SPENT ||
        LOAD(loops_of(thread)->is_interpreting))
      continue;
    if (!burst->mapping && !is_refused && open_count < MAX_THREADS)
      open_event(burst, thread->tid);
    if (burst->mapping && !burst->awaited) {
      arm(thread, now_ns, gap_ns);
      is_busy = true;
    }
  }
  // Uneven gaps keep the bursts from falling into step with the program's own rhythm.
  return is_busy ? gap_ns * 2 / 3 + hash_mix(now_ns, gap_ns) % (gap_ns * 2 / 3) : UINT64_MAX;
}

static void release_thread(struct thread *thread) {
  close_event(thread);
  *burst_of(thread) = (struct burst_state){0};
}

SUBSYSTEM(ORDER_OF_BURSTS, .local_size = sizeof(struct burst_state), .release_thread = release_thread,
          .look = look, .leave_writer_thread = close_all);
