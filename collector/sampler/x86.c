#include "sampler/x86.h"

#include <string.h>

enum { RAX = 1 << 0, RCX = 1 << 1, RDX = 1 << 2, RSI = 1 << 6, RDI = 1 << 7, CALLER_SAVED = 0x0fc7 };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum { ADD = 0, AND = 4, SUB = 5, CMP = 7 };

struct reader {
  const uint8_t *at;
  unsigned rex, vex_register;
  bool has_66, has_f3, has_f2, has_segment, is_vex, is_byte;
  // From the ModRM byte. `rm` is empty for a memory operand, and `digit` extends some opcodes.
  register_set reg, rm;
  unsigned digit;
  struct x86_instruction found;
};

static int32_t read_signed(struct reader *in, size_t bytes) {
  uint32_t value = 0;
  for (size_t i = 0; i < bytes; i++)
    value |= (uint32_t)*in->at++ << (8 * i);
  uint32_t sign = UINT32_C(1) << (8 * bytes - 1);
  return (int32_t)((value ^ sign) - sign);
}

static int32_t read_immediate(struct reader *in, bool is_one_byte) {
  size_t full = in->has_66 && !(in->rex & REX_W) ? 2 : 4;
  return read_signed(in, is_one_byte ? 1 : full);
}

// Without a REX prefix, the byte registers 4 to 7 are ah to bh.
static register_set register_named(const struct reader *in, unsigned low_bits, unsigned rex_bit) {
  unsigned number = low_bits | (in->rex & rex_bit ? 8 : 0);
  return (register_set)(1U << (in->is_byte && !in->rex ? number & 3 : number));
}

static void read_modrm(struct reader *in) {
  struct x86_instruction *found = &in->found;
  unsigned byte = *in->at++;
  unsigned mode = byte >> 6;
  unsigned base = byte & 7;
  in->digit = byte >> 3 & 7;
  in->reg = register_named(in, in->digit, REX_R);
  if (mode == 3) {
    in->rm = register_named(in, base, REX_B);
    return;
  }
  bool has_sib = base == 4;
  if (has_sib) {
    unsigned sib = *in->at++;
    unsigned index = (sib >> 3 & 7) | (in->rex & REX_X ? 8 : 0);
    found->index = index == 4 && found->kind != X86_GATHER ? X86_NONE : (uint8_t)index;
    found->scale = (uint8_t)(1U << (sib >> 6));
    base = sib & 7;
  }
  bool has_base = mode != 0 || base != 5;
  if (has_base)
    found->base = (uint8_t)(base | (in->rex & REX_B ? 8 : 0));
  else if (!has_sib)
    found->base = X86_RIP;
  if (mode != 0 || !has_base)
    found->displacement = read_signed(in, mode == 1 ? 1 : 4);
  found->has_memory = true;
  found->addresses = (register_set)(1U << found->base | (found->kind == X86_GATHER ? 0 : 1U << found->index));
}

static void set(struct reader *in, enum x86_kind kind, unsigned writes, unsigned reads) {
  bool is_short = in->is_byte || (in->has_66 && !(in->rex & REX_W));
  if (is_short && kind != X86_OTHER)
    kind = kind == X86_COMPARE ? X86_OTHER : X86_NARROW;
  in->found.kind = (uint8_t)kind;
  in->found.writes = (register_set)writes;
  in->found.reads = (register_set)reads;
  bool takes_integer = kind == X86_COMPARE || kind == X86_STEP || (kind == X86_LINEAR && writes);
  in->found.loads = in->found.has_memory && takes_integer && !in->has_segment;
}

static void set_step(struct reader *in, register_set operand, int64_t step) {
  set(in, X86_STEP, operand, operand);
  in->found.step = (int32_t)step;
}

static void set_jump(struct reader *in, enum x86_kind kind, size_t bytes) {
  in->found.kind = (uint8_t)kind;
  in->found.displacement = read_signed(in, bytes);
}

static void arithmetic(struct reader *in, unsigned operation, register_set into, register_set from) {
  if (operation == CMP)
    set(in, X86_COMPARE, 0, into | from);
  else
    set(in, operation == ADD || operation == SUB ? X86_LINEAR : X86_OTHER, into, into | from);
}

static void arithmetic_with(struct reader *in, unsigned operation, register_set into, int64_t constant) {
  if (operation == ADD || operation == SUB)
    set_step(in, into, operation == ADD ? constant : -constant);
  else if (operation == AND && constant == UINT8_MAX)
    set(in, X86_NARROW, into, into);
  else
    arithmetic(in, operation, into, 0);
}

static void load_address(struct reader *in) {
  register_set parts = in->found.addresses;
  in->found.has_memory = false;
  in->found.addresses = 0;
  if (parts == in->reg && in->found.index == X86_NONE)
    set_step(in, in->reg, in->found.displacement);
  else
    set(in, X86_LINEAR, in->reg, parts);
}

static void shift(struct reader *in, int count) {
  bool leaves_top_byte = in->digit != 4 && count == (in->rex & REX_W ? 56 : 24);
  enum x86_kind kind = in->digit == 4 ? X86_LINEAR : X86_OTHER;
  set(in, leaves_top_byte ? X86_NARROW : kind, in->rm, in->rm);
}

// test, not, neg, and the multiplications and divisions of rax.
static void unary(struct reader *in) {
  if (in->digit < 2)
    read_immediate(in, in->is_byte);
  else if (in->digit < 4)
    set(in, X86_LINEAR, in->rm, in->rm);
  else
    set(in, X86_OTHER, RAX | RDX, RAX | in->rm);
}

static void increment_or_call(struct reader *in) {
  if (in->digit < 2)
    set_step(in, in->rm, in->digit == 0 ? 1 : -1);
  else if (in->digit == 2)
    set(in, X86_OTHER, CALLER_SAVED, 0);
  else if (in->digit != 6)
    in->found.kind = X86_STOP;
}

static void decode_with_modrm(struct reader *in, unsigned opcode) {
  in->is_byte = !(opcode & 1);
  read_modrm(in);
  register_set into = opcode & 2 ? in->reg : in->rm;
  register_set from = opcode & 2 ? in->rm : in->reg;
  // clang-format off
  switch (opcode) {
  case 0x00 ... 0x3b: arithmetic(in, opcode >> 3, into, from); break;
  case 0x63: set(in, X86_LINEAR, in->reg, in->rm); break;
  case 0x69: case 0x6b: read_immediate(in, opcode == 0x6b); set(in, X86_LINEAR, in->reg, in->rm); break;
  case 0x80 ... 0x83: arithmetic_with(in, in->digit, in->rm, read_immediate(in, opcode != 0x81)); break;
  case 0x86: case 0x87: set(in, X86_OTHER, into | from, into | from); break;
  case 0x88 ... 0x8b: set(in, X86_LINEAR, into, from); break;
  case 0x8d: load_address(in); break;
  case 0xc0: case 0xc1: shift(in, read_signed(in, 1)); break;
  case 0xc6: case 0xc7: read_immediate(in, in->is_byte); set(in, X86_OTHER, in->rm, 0); break;
  case 0xd0 ... 0xd3: shift(in, 1); break;
  case 0xdf: set(in, X86_OTHER, in->rm && in->digit == 4 ? RAX : 0, 0); break; // fnstsw
  case 0xf6: case 0xf7: unary(in); break;
  case 0xfe: case 0xff: increment_or_call(in); break;
  default: break; // test, and x87
  }
  // clang-format on
}

static void decode_one_byte(struct reader *in, unsigned opcode) {
  in->is_byte = (opcode < 0x40 && !(opcode & 1)) || (opcode >= 0xb0 && opcode < 0xb8);
  register_set named = register_named(in, opcode & 7, REX_B);
  // clang-format off
  switch (opcode) {
  case 0x00 ... 0x3f:
    if ((opcode & 7) < 4) decode_with_modrm(in, opcode);
    else if ((opcode & 7) < 6) arithmetic_with(in, opcode >> 3, RAX, read_immediate(in, in->is_byte));
    else in->found.kind = X86_STOP;
    break;
  case 0x63: case 0x69: case 0x6b: case 0x80: case 0x81: case 0x83 ... 0x8b: case 0x8d: case 0xc0: case 0xc1:
  case 0xc6: case 0xc7: case 0xd0 ... 0xd3: case 0xd8 ... 0xdf: case 0xf6: case 0xf7: case 0xfe: case 0xff:
    decode_with_modrm(in, opcode);
    break;
  case 0x50 ... 0x57: break; // push
  case 0x58 ... 0x5f: set(in, X86_OTHER, named, 0); break;
  case 0x68: case 0x6a: case 0xa8: case 0xa9: read_immediate(in, opcode == 0x6a || opcode == 0xa8); break;
  case 0x70 ... 0x7f: set_jump(in, X86_BRANCH, 1); break;
  case 0x90 ... 0x97: set(in, X86_OTHER, named == RAX ? 0 : named | RAX, named | RAX); break;
  case 0x98: set(in, in->rex & REX_W ? X86_LINEAR : X86_NARROW, RAX, RAX); break;
  case 0x99: set(in, X86_OTHER, RDX, RAX); break;
  case 0xa4 ... 0xa7: case 0xaa ... 0xaf: set(in, X86_NARROW, RAX | RCX | RSI | RDI, 0); break; // strings
  case 0xb0 ... 0xbf:
    read_immediate(in, in->is_byte);
    in->at += !in->is_byte && in->rex & REX_W ? 4 : 0;
    set(in, X86_OTHER, named, 0);
    break;
  case 0xe8: in->at += 4; set(in, X86_OTHER, CALLER_SAVED, 0); break;
  case 0xe9: case 0xeb: set_jump(in, X86_JUMP, opcode == 0xe9 ? 4 : 1); break;
  default: in->found.kind = X86_STOP;
  }
  // clang-format on
}

// Whatever comes out of a vector register is new, and is kept only if it is then used as an index.
static void decode_vector(struct reader *in, unsigned map, unsigned opcode) {
  unsigned code = map << 8 | opcode;
  if (code == 0x177) // vzeroupper
    return;
  if ((code >= 0x290 && code <= 0x293) || (code >= 0x2a0 && code <= 0x2a3))
    in->found.kind = X86_GATHER;
  // A gather's opcode tells the size of its indices.
  in->found.is_wide = opcode & 1;
  read_modrm(in);
  in->at += map == 3 || (code >= 0x170 && code <= 0x173) || (code >= 0x1c2 && code <= 0x1c6);
  register_set third = (register_set)(in->is_vex ? 1U << in->vex_register : 0);
  // clang-format off
  switch (code) {
  case 0x12c: case 0x12d: case 0x150: case 0x193: case 0x1d7: set(in, X86_OTHER, in->reg, 0); break;
  case 0x178: case 0x179: set(in, X86_OTHER, in->has_f2 || in->has_f3 ? in->reg : 0, 0); break;
  case 0x17e: set(in, X86_OTHER, in->has_f3 ? 0 : in->rm, 0); break;
  case 0x1c5: set(in, X86_NARROW, in->reg, 0); break;
  case 0x314: case 0x315: set(in, X86_NARROW, in->rm, 0); break;
  case 0x316: case 0x317: set(in, X86_OTHER, in->rm, 0); break;
  case 0x361: case 0x363: set(in, X86_OTHER, RCX, 0); break;
  case 0x2f3: set(in, X86_OTHER, third, in->rm); break;
  case 0x2f6: set(in, X86_OTHER, in->reg | third, in->rm | RDX); break;
  case 0x2f0 ... 0x2f2: case 0x2f5: case 0x2f7: case 0x3f0: set(in, X86_OTHER, in->reg, in->rm | third); break;
  default: break;
  }
  // clang-format on
}

static void decode_two_bytes(struct reader *in, unsigned opcode) {
  // clang-format off
  switch (opcode) {
  case 0x38: case 0x3a: decode_vector(in, opcode == 0x38 ? 2 : 3, *in->at++); return;
  case 0x10 ... 0x17: case 0x28 ... 0x2f: case 0x50 ... 0x77: case 0x7c ... 0x7f: case 0xc2: case 0xc4 ... 0xc6:
  case 0xd0 ... 0xfe:
    decode_vector(in, 1, opcode);
    return;
  case 0x80 ... 0x8f: set_jump(in, X86_BRANCH, 4); return;
  case 0xc8 ... 0xcf: set(in, X86_NARROW, register_named(in, opcode & 7, REX_B), 0); return; // bswap
  default: break;
  }
  in->is_byte = (opcode >= 0x90 && opcode <= 0x9f) || opcode == 0xb0 || opcode == 0xc0;
  read_modrm(in);
  register_set both = in->reg | in->rm;
  switch (opcode) {
  case 0x0d: case 0x18 ... 0x1f: in->found.has_memory = false; in->found.addresses = 0; break; // nop, prefetch
  case 0x40 ... 0x4f: case 0xaf: set(in, X86_LINEAR, in->reg, both); break; // cmov, imul
  case 0x90 ... 0x9f: set(in, X86_OTHER, in->rm, 0); break;
  case 0xa3: case 0xae: case 0xc3: break; // bt, fences, movnti
  case 0xa4: case 0xac: case 0xba: in->at++; set(in, X86_OTHER, in->rm, in->rm); break;
  case 0xa5: case 0xab: case 0xad: case 0xb3: case 0xbb: set(in, X86_OTHER, in->rm, both); break;
  case 0xb0: case 0xb1: set(in, X86_OTHER, RAX | in->rm, 0); break; // cmpxchg
  case 0xb6: case 0xb7: case 0xbe: case 0xbf: set(in, X86_NARROW, in->reg, 0); break;
  case 0xb8: case 0xbc: case 0xbd: set(in, X86_OTHER, in->reg, in->rm); break;
  case 0xc0: case 0xc1: set(in, X86_OTHER, both, both); break; // xadd
  default: in->found.kind = X86_STOP;
  }
  // clang-format on
}

// The prefixes C5, C4 and 62 (EVEX), whose register bits are inverted.
static void decode_vex(struct reader *in, unsigned prefix) {
  unsigned first = *in->at++;
  unsigned second = prefix == 0xc5 ? first & 0x7f : *in->at++;
  unsigned map = prefix == 0xc5 ? 1 : first & 0x0f;
  in->at += prefix == 0x62;
  in->rex = (~first >> 5 & (prefix == 0xc5 ? REX_R : 7)) | (second & 0x80 ? REX_W : 0);
  in->is_vex = true;
  in->vex_register = ~second >> 3 & 15;
  in->has_f3 = (second & 3) == 2;
  in->has_f2 = (second & 3) == 3;
  bool has_high_index = prefix == 0x62 && !(in->at[-1] & 8);
  if (map >= 1 && map <= 3)
    decode_vector(in, map, *in->at++);
  else
    in->found.kind = X86_STOP;
  if (in->found.kind == X86_GATHER && has_high_index)
    in->found.index = X86_NONE;
}

static bool read_prefix(struct reader *in) {
  // clang-format off
  switch (*in->at) {
  case 0x66: in->has_66 = true; break;
  case 0xf2: in->has_f2 = true; break;
  case 0xf3: in->has_f3 = true; break;
  case 0x64: case 0x65: case 0x67: in->has_segment = true; break;
  case 0x26: case 0x2e: case 0x36: case 0x3e: case 0xf0: break;
  default: return false;
  }
  // clang-format on
  in->at++;
  return true;
}

struct x86_instruction x86_decode(const uint8_t *code, size_t available) {
  // A padded copy spares every read a check.
  uint8_t bytes[2 * (X86_LONGEST + 1)] = {0};
  size_t most = available < X86_LONGEST ? available : X86_LONGEST;
  memcpy(bytes, code, most);
  struct reader in = {.at = bytes, .found = {.base = X86_NONE, .index = X86_NONE}};
  while (read_prefix(&in)) {
  }
  if (*in.at >> 4 == 4)
    in.rex = *in.at++;
  unsigned opcode = *in.at++;
  if (opcode == 0x0f)
    decode_two_bytes(&in, *in.at++);
  else if (opcode == 0xc4 || opcode == 0xc5 || opcode == 0x62)
    decode_vex(&in, opcode);
  else
    decode_one_byte(&in, opcode);
  in.found.length = (uint8_t)(in.at - bytes);
  if (in.found.kind != X86_GATHER)
    in.found.is_wide = (in.rex & REX_W) && opcode != 0x63;
  if (in.found.length > most)
    in.found.kind = X86_STOP;
  return in.found;
}
