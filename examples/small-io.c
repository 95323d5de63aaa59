// Each particle's position is written with a system call of its own. With -DFIXED a step's positions go in
// one.
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { PARTICLES = 20000, STEPS = 50, SUBSTEPS = 200 };

static double position[PARTICLES];

static void move(void) {
  double force = 1;
  for (int substep = 0; substep < SUBSTEPS; substep++)
    for (int i = 0; i < PARTICLES; i++) {
      force = 0.5 * force + 0.25 * position[i] + 1;
      position[i] = force;
    }
}

static int save(int file) {
#ifdef FIXED
  return write(file, position, sizeof position) < 0;
#else
  for (int i = 0; i < PARTICLES; i++)
    if (write(file, &position[i], sizeof position[i]) < 0) // FAULT
      return 1;
  return 0;
#endif
}

int main(void) {
  int file = open("positions.dat", O_CREAT | O_WRONLY | O_TRUNC, 0644);
  for (int step = 0; step < STEPS; step++) {
    move();
    if (save(file)) {
      perror("positions.dat");
      return 1;
    }
  }
  close(file);
  printf("position %.6g\n", position[0]);
  return 0;
}
