// A product and a stencil for MDH_DEVICE=mpi. Each checks a first call, which is not timed.
//
//   program gemm N SECONDS          prints the time of the best call of C += A * B
//   program jacobi N STEPS CALLS    prints the time of the best of so many calls
#include "driver.h"
#include "kernels/region.h"
#include "timing.h"

#include <string.h>

typedef struct {
  int n;
  float *A, *B, *C;
} Product;

static float* newGrid(int n) {
  float* grid = calloc((size_t)n * n, sizeof *grid);
  if (grid == NULL)
    fail("out of memory");
  return grid;
}

static void gemm(int n, const float* A, const float* B, float* C) {
#pragma mdh ( , , +:C[i * n + j] )
  for (long i = 0; i < n; ++i)
    for (long j = 0; j < n; ++j)
      for (long k = 0; k < n; ++k)
        C[i * n + j] += A[i * n + k] * B[k * n + j];
}

static void callGemm(const void* context) {
  const Product* product = context;
  gemm(product->n, product->A, product->B, product->C);
}

static double runGemm(int n, double seconds) {
  const Product product = {n, newGrid(n), newGrid(n), newGrid(n)};
  for (size_t at = 0; at < (size_t)n * n; ++at) {
    product.A[at] = (float)(at * 2654435761U % 7) - 3;
    product.B[at] = (float)(at * 40503U % 5) - 2;
  }
  callGemm(&product);
  for (size_t i = 0; i < (size_t)n; ++i) {
    const size_t j = i * 31 % n;
    float sum = 0;
    for (size_t k = 0; k < (size_t)n; ++k)
      sum += product.A[i * n + k] * product.B[k * n + j];
    if (product.C[i * n + j] != sum)
      fail("wrong product in row %zu", i);
  }
  const double best = seconds > 0 ? bestCall(callGemm, &product, seconds) : 0;
  free(product.A), free(product.B), free(product.C);
  return best;
}

static void jacobi(int n, int steps, float (*now)[n], float (*next)[n]) {
  REGION
  for (int t = 0; t < steps; ++t) {
#pragma mdh ( , )
    for (int i = 1; i < n - 1; ++i)
      for (int j = 1; j < n - 1; ++j)
        next[i][j] = 0.2F * (now[i][j] + now[i - 1][j] + now[i + 1][j] + now[i][j - 1] + now[i][j + 1]);
    float(*old)[n] = now;
    now = next;
    next = old;
  }
}

static void plainJacobi(int n, int steps, float* now, float* next) {
  for (int t = 0; t < steps; ++t) {
    for (size_t i = 1; i + 1 < (size_t)n; ++i)
      for (size_t at = i * n + 1; at < i * n + n - 1; ++at)
        next[at] = 0.2F * (now[at] + now[at - n] + now[at + n] + now[at - 1] + now[at + 1]);
    float* old = now;
    now = next;
    next = old;
  }
}

static double runJacobi(int n, int steps, int calls) {
  enum { Grids = 4, CheckedSteps = 4 };
  float* grids[Grids];
  for (int grid = 0; grid < Grids; ++grid) {
    grids[grid] = newGrid(n);
    for (size_t at = 0; at < (size_t)n * n; ++at)
      grids[grid][at] = (float)(1 + at * 2654435761U % 97);
  }
  const int checked = calls > 0 ? CheckedSteps : steps;
  jacobi(n, checked, (void*)grids[0], (void*)grids[1]);
  plainJacobi(n, checked, grids[2], grids[3]);
  for (int grid = 0; grid < 2; ++grid)
    if (memcmp(grids[grid], grids[grid + 2], sizeof(float) * n * n) != 0)
      fail("wrong grid after %d steps", checked);
  double best = 0;
  for (int call = 0; call < calls; ++call) {
    const double start = now();
    jacobi(n, steps, (void*)grids[0], (void*)grids[1]);
    best = call == 0 ? now() - start : fmin(best, now() - start);
  }
  for (int grid = 0; grid < Grids; ++grid)
    free(grids[grid]);
  return best;
}

int main(int argc, char** argv) {
  if (argc == 4 && strcmp(argv[1], "gemm") == 0)
    printf("%.6e\n", runGemm(atoi(argv[2]), atof(argv[3])));
  else if (argc == 5 && strcmp(argv[1], "jacobi") == 0)
    printf("%.6e\n", runJacobi(atoi(argv[2]), atoi(argv[3]), atoi(argv[4])));
  else
    fail("this program is started by tests/benchmarks/run");
}
