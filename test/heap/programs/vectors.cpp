#include <list>
#include <vector>

struct alignas(64) Cell {
  double values[8];
};

extern "C" __attribute__((noinline)) void *make_list() {
  return new std::list<long>(2500000, 1); // 24 bytes a node
}

extern "C" __attribute__((noinline)) void *make_cells() {
  return new std::vector<Cell>(60000000 / sizeof(Cell), Cell{{1}});
}

int main() {
  return make_list() == make_cells();
}
