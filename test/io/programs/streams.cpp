#include <fstream>
#include <iomanip>

#include "layers.h"

int main(int, char **argv) {
  long blocks = atol(argv[1]);
  double binary = 0;
  double text = 0;
  std::ofstream values("binary.dat", std::ios::binary);
  std::ofstream lines("text.dat");
  lines << std::scientific << std::setprecision(15);
  for (long i = 0; i < blocks; i++) {
    compute();
    TIMED(binary, values.write(reinterpret_cast<char *>(block), BLOCK_BYTES));
    TIMED(text, for (int j = 0; j < 1000; j++) lines << std::setw(23) << block[j] << '\n');
  }
  values.close();
  std::ifstream again("binary.dat", std::ios::binary);
  for (long i = 0; i < blocks; i++)
    TIMED(binary, again.read(reinterpret_cast<char *>(block), BLOCK_BYTES));
  print_file("binary.dat", binary, blocks * BLOCK_BYTES, blocks * BLOCK_BYTES);
  print_file("text.dat", text, 0, blocks * 1000 * 24);
}
