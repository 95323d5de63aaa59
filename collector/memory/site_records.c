// A record has a site's sums since the start, so leaving one out only delays it. That bounds the file: once
// the credit of records is spent, a reading has only the sites with a large share of some change.
#include "memory/site_records.h"

#include "memory/heap.h"
#include "sampler/nodes.h"

enum { FIRST_CREDIT = 8192, CREDIT_PER_READING = 64, LARGE_SHARE = 64 };

static const enum site_figure watched[] = {SITE_ALLOCATED_BYTES, SITE_ALLOCATIONS, SITE_LIVE_BYTES,
                                           SITE_PEAK_BYTES};

static uint64_t node_of(struct heap_site *site, struct buffer *facts) {
  static struct sample stack;
  if (site->node)
    return site->node;
  stack.header.depth = site->depth;
  for (size_t i = 0; i < site->depth; i++) {
    frame_t frame = site->frames[i];
    stack.frames[i] =
        frame_module(frame) == MODULE_NOT_LOOKED_UP ? unwind_frame_at(frame_address(frame)) : frame;
  }
  return site->node = (uint32_t)samples_find_node(facts, &stack);
}

static uint64_t change_in(const struct heap_site *site, enum site_figure figure) {
  uint64_t now = LOAD(site->figures[figure]);
  return now > site->written[figure] ? now - site->written[figure] : site->written[figure] - now;
}

static bool has_changed(const struct heap_site *site) {
  for (int figure = 0; figure < SITE_FIGURE_COUNT; figure++)
    if (change_in(site, figure))
      return true;
  return false;
}

static bool has_large_share(const struct heap_site *site, const uint64_t *changes) {
  for (size_t i = 0; i < COUNT_OF(watched); i++)
    if (change_in(site, watched[i]) > changes[i] / LARGE_SHARE)
      return true;
  return false;
}

static void write_site(struct buffer *records, struct buffer *facts, struct heap_site *site, bool is_kept) {
  uint64_t node = node_of(site, facts);
  size_t mark = record_begin(records, (enum record_kind)RECORD_HEAP_SITE);
  buffer_number(records, heap_sites_index(site));
  buffer_number(records, node);
  buffer_number(records, site->size_class);
  for (int figure = 0; figure < SITE_FIGURE_COUNT; figure++) {
    uint64_t value = LOAD(site->figures[figure]);
    buffer_number(records, value);
    if (is_kept)
      site->written[figure] = value;
  }
  record_end(records, mark);
}

void site_records_write(struct buffer *records, struct buffer *facts, enum permanence permanence) {
  RESET_BY_FORK static size_t credit = FIRST_CREDIT;
  size_t count = heap_sites_count();
  size_t changed_count = 0;
  uint64_t changes[COUNT_OF(watched)] = {0};
  for (size_t index = 0; index < count; index++) {
    changed_count += has_changed(heap_sites_at(index));
    for (size_t i = 0; i < COUNT_OF(watched); i++)
      changes[i] += change_in(heap_sites_at(index), watched[i]);
  }
  bool writes_all = permanence != APPENDED || changed_count <= credit;
  if (permanence == APPENDED)
    credit += CREDIT_PER_READING - (writes_all ? changed_count : 0);

  for (size_t index = 0; index < count; index++) {
    struct heap_site *site = heap_sites_at(index);
    if (LOAD(site->frames) && (writes_all ? has_changed(site) : has_large_share(site, changes)))
      write_site(records, facts, site, permanence != IN_SNAPSHOT);
  }
  struct heap_failure failure = heap_last_failure();
  if (failure.site)
    RECORD(records, (enum record_kind)RECORD_FAILED_ALLOCATION, node_of(failure.site, facts), failure.bytes,
           failure.time);
  if (heap_dropped_samples())
    RECORD(records, (enum record_kind)RECORD_DROPPED_ALLOCATIONS, heap_dropped_samples());
}
