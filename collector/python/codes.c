// There are two levels. A code object's content gives its id, so a function that is compiled again and again
// is kept once. A cache leads from the object to that id, by a stamp that differs for a later object at the
// same address.
#include "python/codes.h"

#include "core/hash.h"
#include "core/memory.h"

enum {
  ID_BITS = 16,
  SLOT_COUNT = 2 << ID_BITS,
  CACHE_SLOTS = 8192,
  POOL_SIZE = 24 * 1024 * 1024,
  // No name or line table is this long, so such a length shows a stale pointer.
  ABSURD_LENGTH = 1 << 28,
};

static struct tables {
  uint64_t cache[CACHE_SLOTS]; // a stamp's high bits, then the id
  uint16_t slots[SLOT_COUNT];  // ids, by open addressing on the content's hash
  struct code codes[MAX_CODES];
  uint8_t pool[POOL_SIZE];
} * tables;

static size_t claimed_codes, claimed_bytes;

// The fields of a code object that say which function it is.
struct code_fields {
  uintptr_t name, file, lines;
  int32_t first_line, version;
};

static bool locate_string(struct reader *reader, uintptr_t object, size_t most, struct code_text *text) {
  const struct layout *layout = reader->layout;
  const uint8_t *header = reader_object(reader, object, layout->ascii_data);
  if (!header)
    return false;
  uintptr_t length = word_at(header, layout->text_length);
  uint32_t state = (uint32_t)int_at(header, layout->text_state);
  text->width = state >> layout->text_width_bit & 7;
  text->size = (uint32_t)(length < most ? length : most) * text->width;
  if (state >> layout->text_compact_bit & 1)
    text->address =
        object + (state >> layout->text_ascii_bit & 1 ? layout->ascii_data : layout->compact_data);
  else // an instance of a subclass of str
    text->address = reader_word(reader, object, layout->text_data_pointer);
  return length < ABSURD_LENGTH && (text->width == 1 || text->width == 2 || text->width == 4);
}

static bool locate_bytes(struct reader *reader, uintptr_t object, struct code_text *text) {
  uintptr_t length = reader_word(reader, object, reader->layout->object_size);
  *text = (struct code_text){.address = object + reader->layout->bytes_data,
                             .size = (uint32_t)(length < MAX_LINE_TABLE ? length : MAX_LINE_TABLE),
                             .width = 1};
  return length < ABSURD_LENGTH;
}

// Weaker than hash_mix, but an MPI call has time for it.
static uint64_t fold(uint64_t hash, uint64_t word) {
  uint64_t product = (hash ^ word) * 0x9e3779b97f4a7c15U;
  return product ^ product >> 32;
}

// Each word is mixed with its place, not with the sum so far, so the multiplications can overlap. The last
// word may overlap the one before it.
static uint64_t sum_piece(const uint8_t *piece, size_t size) {
  uint64_t sum = 0;
  if (size < sizeof(uint64_t)) {
    for (size_t at = 0; at < size; at++)
      sum = sum << 8 | piece[at];
    return sum;
  }
  for (size_t at = 0; at + sizeof(uint64_t) < size; at += sizeof(uint64_t))
    sum += fold(at * 0xd6e8feb86659fd93U, word_at(piece, at));
  return fold(sum, word_at(piece, size - sizeof(uint64_t)));
}

static bool hash_text(struct reader *reader, struct code_text text, uint64_t *hash) {
  uint64_t sum = fold(*hash, text.size);
  for (size_t done = 0; done < text.size; done += MAX_VIEW) {
    size_t size = text.size - done < MAX_VIEW ? text.size - done : MAX_VIEW;
    const uint8_t *piece = reader_object(reader, text.address + done, size);
    if (!piece)
      return false;
    sum = fold(sum, sum_piece(piece, size));
  }
  *hash = sum;
  return true;
}

static bool hash_string(struct reader *reader, uintptr_t object, size_t most, uint64_t *hash) {
  struct code_text text;
  return locate_string(reader, object, most, &text) && hash_text(reader, text, hash);
}

// From 3.12 every code object has a number of its own. Before, a loop that compiles and frees gets the same
// addresses for the object and for its strings each time, so only their characters tell.
static bool take_stamp(struct reader *reader, uintptr_t address, const struct code_fields *fields,
                       uint64_t *stamp) {
  struct known_code *known = &reader->last_code;
  uint64_t sum = fold(fold(fold(address, (uint64_t)known->length), fields->lines), fields->name);
  sum = fold(sum, (uint64_t)(uint32_t)fields->version << 32 | (uint32_t)fields->first_line);
  if (!fields->version) {
    if (known->file != fields->file) {
      known->file = known->file_hash = 0;
      if (!hash_string(reader, fields->file, MAX_CODE_FILE, &known->file_hash))
        return false;
      known->file = fields->file;
    }
    sum = fold(sum, known->file_hash);
    if (!hash_string(reader, fields->name, MAX_CODE_NAME, &sum))
      return false;
  }
  *stamp = fold(sum, fields->file);
  return true;
}

static bool keep_text(const struct reader *reader, struct code_text *text) {
  size_t start = FETCH_ADD(claimed_bytes, text->size);
  if (start + text->size > POOL_SIZE || !reader_copy(reader, tables->pool + start, text->address, text->size))
    return false;
  text->address = (uintptr_t)(tables->pool + start);
  return true;
}

// `part` is ASCII. The low byte of a wider character comes first, and the others are then zero.
static bool contains(struct code_text text, const char *part) {
  const uint8_t *bytes = (const uint8_t *)text.address;
  size_t length = strlen(part);
  for (size_t start = 0; start + length * text.width <= text.size; start += text.width) {
    size_t same = 0;
    while (same < length && bytes[start + same * text.width] == (uint8_t)part[same])
      same++;
    if (same == length)
      return true;
  }
  return false;
}

static enum code_origin origin_of(struct code_text file) {
  static const char *const of_library[] = {"-packages/", "/lib/python3", "/lib64/python3", "<frozen "};
  if (contains(file, "-packages/mpi4py/") || contains(file, "<frozen importlib"))
    return CODE_OF_BINDING;
  for (size_t i = 0; i < COUNT_OF(of_library); i++)
    if (contains(file, of_library[i]))
      return CODE_OF_LIBRARY;
  // An installer's few lines that start a package's command.
  return contains(file, "/bin/") && !contains(file, ".py") ? CODE_OF_LIBRARY : CODE_OF_USER;
}

// 0 when there is no room.
static uint16_t create(const struct reader *reader, struct code code) {
  if (LOAD(claimed_codes) >= MAX_CODES || !keep_text(reader, &code.name) || !keep_text(reader, &code.file) ||
      !keep_text(reader, &code.lines))
    return 0;
  size_t index = FETCH_ADD(claimed_codes, 1);
  if (index >= MAX_CODES)
    return 0;
  code.origin = origin_of(code.file);
  tables->codes[index] = code;
  STORE(tables->codes[index].ready, true);
  return (uint16_t)(index + 1);
}

// Two threads may add the same function at once. The reader joins them by name, so that is harmless.
RARE static bool intern(struct reader *reader, const struct code_fields *fields, uint32_t *id) {
  struct code code = {.first_line = fields->first_line, .minor = reader->layout->minor};
  uint64_t hash = (uint32_t)fields->first_line;
  if (!locate_string(reader, fields->name, MAX_CODE_NAME, &code.name) ||
      !hash_text(reader, code.name, &hash) ||
      !locate_string(reader, fields->file, MAX_CODE_FILE, &code.file) ||
      !hash_text(reader, code.file, &hash) || !locate_bytes(reader, fields->lines, &code.lines) ||
      !hash_text(reader, code.lines, &hash))
    return false;
  code.content_hash = hash_mix(hash, code.minor);
  size_t slot = code.content_hash % SLOT_COUNT;
  for (; (*id = LOAD(tables->slots[slot])); slot = (slot + 1) % SLOT_COUNT)
    if (tables->codes[*id - 1].content_hash == code.content_hash)
      return true;
  *id = create(reader, code);
  while (*id && !COMPARE_AND_SWAP(tables->slots[slot], 0, (uint16_t)*id))
    slot = (slot + 1) % SLOT_COUNT;
  return true;
}

static bool find_id(struct reader *reader, uintptr_t address, const struct code_fields *fields,
                    uint32_t *id) {
  uint64_t stamp = 0;
  *id = 0;
  if (!take_stamp(reader, address, fields, &stamp))
    return false;
  if (UNLIKELY(!LOAD(tables)) && !pages_allocate_once((void **)&tables, sizeof *tables))
    return true;
  uint64_t *cached = &tables->cache[stamp % CACHE_SLOTS];
  uint64_t entry = LOAD(*cached);
  if (entry >> ID_BITS == stamp >> ID_BITS) {
    *id = (uint16_t)entry;
    return true;
  }
  if (!intern(reader, fields, id))
    return false;
  STORE(*cached, stamp >> ID_BITS << ID_BITS | *id);
  return true;
}

bool codes_identify(struct reader *reader, uintptr_t address) {
  const struct layout *layout = reader->layout;
  struct known_code *known = &reader->last_code;
  if (address && known->address == address)
    return true;
  known->address = 0;
  const uint8_t *code = reader_object(reader, address, layout->code_size);
  if (!code || word_at(code, layout->object_type) != reader->python->code_type)
    return false;
  const struct code_fields fields = {.name = word_at(code, layout->code_name),
                                     .file = word_at(code, layout->code_file),
                                     .lines = word_at(code, layout->code_lines),
                                     .first_line = int_at(code, layout->code_first_line),
                                     .version =
                                         layout->code_version ? int_at(code, layout->code_version) : 0};
  known->length = layout->code_instructions ? (int64_t)word_at(code, layout->object_size) : INT32_MAX;
  known->first_traceable = layout->code_first_traceable ? int_at(code, layout->code_first_traceable) : -1;
  known->copies = layout->code_copies ? word_at(code, layout->code_copies) : 0;
  if (!find_id(reader, address, &fields, &known->id))
    return false;
  known->address = address;
  return true;
}

void codes_forget_all(void) {
  if (tables)
    pages_clear(tables, pages_round_up(sizeof *tables));
  claimed_codes = claimed_bytes = 0;
}

size_t codes_count(void) {
  size_t count = LOAD(claimed_codes);
  return count < MAX_CODES ? count : MAX_CODES;
}

struct code *codes_at(uint32_t id) {
  return id && LOAD(tables->codes[id - 1].ready) ? &tables->codes[id - 1] : NULL;
}
