// Reads just enough of an x86-64 instruction to follow which general registers hold addresses. The report has
// a whole disassembler; this one only decides what may be recorded. Safe in a signal handler.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Registers have the numbers of their encoding: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8 and so on.
enum { X86_REGISTER_COUNT = 16, X86_LONGEST = 15, X86_NONE = 16, X86_RIP = 17 };
typedef uint16_t register_set;

enum x86_kind {
  X86_OTHER,
  X86_LINEAR,  // a copy, sum or product, such as addresses are made by
  X86_STEP,    // adds `step` to its one operand
  X86_NARROW,  // gives one or two bytes of something, which may be text
  X86_COMPARE, // of 32 or 64 bits
  X86_GATHER,  // its index is a vector register
  X86_BRANCH,  // conditional
  X86_JUMP,
  X86_STOP, // a return, an indirect jump, or anything that is not known
};

struct x86_instruction {
  int32_t offset;       // from the sample
  int32_t displacement; // of its memory operand, or to a jump's target; both count from its end if relative
  int32_t step;
  register_set reads, writes, addresses;
  uint8_t length, kind;
  uint8_t base, index, scale;
  bool has_memory;
  bool loads; // its memory operand is an integer that it only reads, or steps
  bool is_wide;
};

// Reads at most `available` bytes.
struct x86_instruction x86_decode(const uint8_t *code, size_t available);
