// Calls of the maths library. The comment on a line is the clue that its call must get; other calls must get
// none.
#include <math.h>
#include <stdlib.h>

struct gas {
  double gamma, dt, tau;
};

void cube(int n, double *x) {
  for (int i = 0; i < n; i++)
    x[i] = pow(x[i], 3); // constant-exponent 3
}

void kepler(int n, float *r) {
  for (int i = 0; i < n; i++)
    r[i] = powf(r[i], -1.5f); // constant-exponent -1.5
}

double polynomial(int n, const double *c, double x) {
  double sum = 0;
  for (int k = 0; k < n; k++)
    sum += c[k] * pow(x, k); // integer-exponent
  return sum;
}

void alternate(int n, double *x) {
  for (int i = 0; i < n; i++)
    x[i] *= pow(-1, i); // integer-exponent sign
}

void damp(int n, double *v, const struct gas *gas) {
  for (int i = 0; i < n; i++)
    v[i] *= exp(-gas->dt / gas->tau); // invariant-call
}

void rows(int n, double *a, const double *depth) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      a[j * n + i] *= exp(-depth[j]); // invariant-call
}

void boltzmann(int n, double *x) {
  for (int i = 0; i < n; i++)
    x[i] = exp(-x[i]);
}

void adiabat(int n, double *x, const struct gas *gas) {
  for (int i = 0; i < n; i++)
    x[i] = pow(x[i], gas->gamma);
}

void fraction(int n, double *x, int k) {
  for (int i = 0; i < n; i++)
    x[i] = pow(x[i], 0.3) + pow(x[i], k / 3.0);
}

void either(int n, double *x) {
  for (int i = 0; i < n; i++)
    x[i] = pow(x[i], x[i] > 1 ? 3 : 0.37);
}

double fixed_point(int n, double x) {
  for (int i = 0; i < n; i++)
    x = exp(-x);
  return x;
}

void in_place(int n, double *x) {
  for (int i = 0; i < n; i++)
    *x = exp(-*x);
}

void first_of_own(int n, double *x) {
  for (int i = 0; i < n; i++)
    x[i % 2] = exp(-x[0]);
}

void draws(int n, double *x) {
  for (int i = 0; i < n; i++)
    x[i] = log(drand48());
}

void heat(struct gas *gas);

void changed_by_call(int n, double *x, struct gas *gas) {
  for (int i = 0; i < n; i++) {
    x[i] = exp(gas->tau);
    heat(gas);
  }
}

void rarely(int n, double *x, const struct gas *gas) {
  for (int i = 0; i < n; i++)
    if (x[i] < 0)
      x[i] = exp(gas->tau);
}
