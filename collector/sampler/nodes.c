#include "sampler/nodes.h"

#include "core/compiler.h"
#include "core/map.h"

// Bounds memory (about 50 MB) and the file. Past it, a new call path keeps only its innermost frame, and when
// the reserve for those is gone too, none.
enum { MAX_NODES = 1000 * 1000, MAX_NODES_WITH_CALLERS = 900 * 1000 };

// From (parent, frame) to a node id. Ids count from 1 in the order written, and 0 is the root.
RESET_BY_FORK static struct map nodes;

// 0 when the node is new and there is no room.
static uint64_t find_node(struct buffer *facts, uint64_t parent, frame_t frame, size_t limit) {
  uint64_t node = map_get(&nodes, parent, frame);
  if (node || nodes.count >= limit || !map_put(&nodes, parent, frame, nodes.count + 1))
    return node;
  RECORD(facts, RECORD_NODE, parent, frame_module(frame), frame_address(frame));
  return nodes.count;
}

uint64_t samples_find_node(struct buffer *facts, const struct sample *sample) {
  uint64_t node = 0;
  for (size_t i = sample->header.depth; i-- > 0;) {
    node = find_node(facts, node, sample->frames[i], MAX_NODES_WITH_CALLERS);
    if (!node)
      break;
  }
  if (node)
    return node;
  uint64_t lost = find_node(facts, 0, frame_make(MODULE_LOST_CALLERS, 0), MAX_NODES + 1);
  node = sample->header.depth ? find_node(facts, lost, sample->frames[0], MAX_NODES) : 0;
  return node ? node : lost;
}
