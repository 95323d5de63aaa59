// Everything in the collector that depends on the processor. Registers have their DWARF numbers.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

// The frame pointer of the function that called the current one.
#define ARCH_CALLER_FRAME_POINTER() (*(uintptr_t *)__builtin_frame_address(0))

// A system call that has just returned.
struct arch_system_call {
  long result;
  uintptr_t arguments[4];
  bool has_first_argument;
};

// What a sample in a loop looks at. Here registers have the numbers of their encoding.
struct arch_loop_state {
  uint64_t registers[16];
  uint64_t lanes[16][2]; // the first 128 bits of each vector register
  bool is_after_fault;   // the thread was in the kernel for a page fault, and will repeat the instruction
};

#if defined(__x86_64__)

#define ARCH_NAME "x86_64"
// The symbol version of what glibc has always had.
#define ARCH_FIRST_GLIBC "GLIBC_2.2.5"
// The kernel's name for the clock source that arch_cycles reads.
#define ARCH_CYCLE_CLOCK_SOURCE "tsc"
// A tick is about 6 ns, which is what reading the counter takes. Finer digits would be noise in every record.
#define ARCH_CYCLES_A_TICK 16
// Whether a call leaves its return address in a register, not on the stack.
#define ARCH_HAS_LINK_REGISTER 0
// The bytes of a signal frame that only a process which asks for them gets: AMX's tiles. The kernel refuses
// them to one whose signal stack is too small.
#define ARCH_OPTIONAL_FRAME_SIZE 8192

enum { ARCH_FRAME_POINTER = 6, ARCH_STACK_POINTER = 7, ARCH_RETURN_ADDRESS = 16, ARCH_REGISTER_COUNT = 17 };

// What a thread's own variables are found from.
static inline uintptr_t arch_thread_pointer(void) {
  uintptr_t pointer = 0;
  __asm__("mov %%fs:0, %0" : "=r"(pointer));
  return pointer;
}

static inline uint64_t arch_cycles(void) {
  return __builtin_ia32_rdtsc();
}

// Makes a system call of six arguments without glibc. A failure is the negative of its error number.
static inline long arch_call_kernel(long number, const long *arguments) {
  register long fourth __asm__("r10") = arguments[3];
  register long fifth __asm__("r8") = arguments[4];
  register long sixth __asm__("r9") = arguments[5];
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(fourth), "r"(fifth),
                     "r"(sixth)
                   : "rcx", "r11", "memory");
  return number;
}

// Copies an interrupted thread's registers, and returns its program counter.
static inline uintptr_t arch_read_context(const ucontext_t *context, uintptr_t *registers) {
  static const int slots[ARCH_REGISTER_COUNT] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                                 REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                 REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  for (int i = 0; i < ARCH_REGISTER_COUNT; i++)
    registers[i] = (uintptr_t)context->uc_mcontext.gregs[slots[i]];
  return registers[ARCH_RETURN_ADDRESS];
}

// A signal that falls due in a system call is delivered as the call returns. False if it came elsewhere.
static inline bool arch_read_system_call(const ucontext_t *context, struct arch_system_call *call) {
  const greg_t *values = context->uc_mcontext.gregs;
  *call = (struct arch_system_call){values[REG_RAX],
                                    {(uintptr_t)values[REG_RDI], (uintptr_t)values[REG_RSI],
                                     (uintptr_t)values[REG_RDX], (uintptr_t)values[REG_R10]},
                                    true};
  return values[REG_RCX] == values[REG_RIP]; // `syscall` leaves its return address there
}

// A return address as the stack holds it, without any signature.
static inline uintptr_t arch_plain_address(uintptr_t return_address) {
  return return_address;
}

// The value of a register that is the same in every frame; 0 for any other.
static inline uintptr_t arch_constant_register(uint64_t number) {
  (void)number;
  return 0;
}

// Whether the call that returns to `return_address`, with this stack pointer, may still be under way.
static inline bool arch_call_is_live(uintptr_t stack_pointer, uintptr_t return_address) {
  return ((const uintptr_t *)stack_pointer)[-1] == return_address;
}

// False on a processor whose loops are not followed.
static inline bool arch_read_loop_state(const ucontext_t *context, struct arch_loop_state *state) {
  enum { RESUME_FLAG = 0x10000 };
  static const int slots[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                              REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  const mcontext_t *machine = &context->uc_mcontext;
  for (int i = 0; i < 16; i++) {
    state->registers[i] = (uint64_t)machine->gregs[slots[i]];
    const uint32_t *words = machine->fpregs ? machine->fpregs->_xmm[i].element : NULL;
    state->lanes[i][0] = words ? (uint64_t)words[1] << 32 | words[0] : 0;
    state->lanes[i][1] = words ? (uint64_t)words[3] << 32 | words[2] : 0;
  }
  state->is_after_fault = machine->gregs[REG_EFL] & RESUME_FLAG;
  return true;
}

// The general registers as perf numbers them: ax, bx, cx, dx, si, di, bp, sp, and from bit 16, r8 to r15.
#define ARCH_PERF_REGISTERS 0xff00ff

static inline void arch_order_perf_registers(const uint64_t *from_perf, uint64_t *registers) {
  static const int slots[] = {0, 2, 3, 1, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
  for (int i = 0; i < 16; i++)
    registers[i] = from_perf[slots[i]];
}

// The width of vectors whose instructions don't state it; 0 if there are none.
static inline uint64_t arch_scalable_vector_bits(void) {
  return 0;
}

#elif defined(__aarch64__) && defined(__AARCH64EL__)

#ifdef __clang__
#error "on aarch64 the collector needs GCC: clang's __builtin_dwarf_cfa is not the caller's stack pointer"
#endif

#include <sys/prctl.h>

#include "unwind/safe_read.h"

#define ARCH_NAME "aarch64"
#define ARCH_FIRST_GLIBC "GLIBC_2.17"
#define ARCH_CYCLE_CLOCK_SOURCE "arch_sys_counter"
#define ARCH_CYCLES_A_TICK 1
#define ARCH_HAS_LINK_REGISTER 1
#define ARCH_OPTIONAL_FRAME_SIZE 0

enum { ARCH_FRAME_POINTER = 29, ARCH_RETURN_ADDRESS = 30, ARCH_STACK_POINTER = 31, ARCH_REGISTER_COUNT = 32 };

// Signal handlers return to `mov x8, #SYS_rt_sigreturn; svc #0`, which has no usable unwind table. There, the
// interrupted registers and then the program counter lie this far above the stack pointer.
#define ARCH_SIGNAL_RETURN_CODE UINT64_C(0xd4000001d2801168)
#define ARCH_SIGNAL_REGISTERS_OFFSET (128 + offsetof(ucontext_t, uc_mcontext.regs))

static inline uintptr_t arch_thread_pointer(void) {
  return (uintptr_t)__builtin_thread_pointer();
}

static inline uint64_t arch_cycles(void) {
  uint64_t cycles = 0;
  // Without the barrier the counter may be read well before the instructions in front of it.
  __asm__ volatile("isb\n\tmrs %0, cntvct_el0" : "=r"(cycles));
  return cycles;
}

static inline long arch_call_kernel(long number, const long *arguments) {
  register long call __asm__("x8") = number;
  register long first __asm__("x0") = arguments[0];
  register long second __asm__("x1") = arguments[1];
  register long third __asm__("x2") = arguments[2];
  register long fourth __asm__("x3") = arguments[3];
  register long fifth __asm__("x4") = arguments[4];
  register long sixth __asm__("x5") = arguments[5];
  __asm__ volatile("svc #0"
                   : "+r"(first)
                   : "r"(call), "r"(second), "r"(third), "r"(fourth), "r"(fifth), "r"(sixth)
                   : "memory");
  return first;
}

static inline uintptr_t arch_read_context(const ucontext_t *context, uintptr_t *registers) {
  for (int i = 0; i < ARCH_STACK_POINTER; i++)
    registers[i] = context->uc_mcontext.regs[i];
  registers[ARCH_STACK_POINTER] = context->uc_mcontext.sp;
  return context->uc_mcontext.pc;
}

// The result has replaced the first argument, which is a call's descriptor.
static inline bool arch_read_system_call(const ucontext_t *context, struct arch_system_call *call) {
  const unsigned long long *values = context->uc_mcontext.regs;
  *call = (struct arch_system_call){(long)values[0], {0, values[1], values[2], values[3]}, false};
  uintptr_t address = context->uc_mcontext.pc;
  uint32_t before = 0; // code may be execute-only, or start a mapping
  return safe_read(&before, address - sizeof before, sizeof before) && before == 0xd4000001; // svc #0
}

static inline uintptr_t arch_plain_address(uintptr_t return_address) {
  register uintptr_t link __asm__("x30") = return_address;
  __asm__("hint #7" : "+r"(link)); // xpaclri, which does nothing without pointer authentication
  return link;
}

enum { ARCH_VECTOR_GRANULES = 46 };

// Frames that hold SVE vectors are sized by register 46, the vector length in words.
static inline uintptr_t arch_constant_register(uint64_t number) {
  enum { GET_VECTOR_LENGTH = 51, VECTOR_LENGTH_MASK = 0xffff };
  int length = number == ARCH_VECTOR_GRANULES ? prctl(GET_VECTOR_LENGTH, 0L, 0L, 0L, 0L) : -1;
  return length < 0 ? 0 : (uintptr_t)(length & VECTOR_LENGTH_MASK) / sizeof(uint64_t);
}

// A return address has no fixed place in a frame, and stays there after an exception. So this follows the
// frame records to the last one below `stack_pointer`, which is the call's own if the call is under way.
static inline bool arch_call_is_live(uintptr_t stack_pointer, uintptr_t return_address) {
  const uintptr_t *record = __builtin_frame_address(0);
  for (; record[0] < stack_pointer; record = (const uintptr_t *)record[0])
    if (record[0] <= (uintptr_t)record || record[0] % sizeof *record != 0)
      return true; // code that keeps no records broke the chain
  return arch_plain_address(record[1]) == return_address;
}

static inline bool arch_read_loop_state(const ucontext_t *context, struct arch_loop_state *state) {
  (void)context;
  (void)state;
  return false;
}

#define ARCH_PERF_REGISTERS 0

static inline void arch_order_perf_registers(const uint64_t *from_perf, uint64_t *registers) {
  for (int i = 0; i < 16; i++)
    registers[i] = from_perf[i];
}

static inline uint64_t arch_scalable_vector_bits(void) {
  return arch_constant_register(ARCH_VECTOR_GRANULES) * 64;
}

#else
#error "ranklens can't record on this processor: collector/arch.h has no section for it"
#endif
