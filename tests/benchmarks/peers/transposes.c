// A contraction as transposes and a library's matrix products. Every call transposes anew; only the buffers stay.
#include "driver.h"
#include "peers/peers.h"

typedef struct {
  float *left, *right; // t2 as [a b d][g], and v2 with e and f last.
} Factors;

static float* zeros(size_t count) {
  float* data = calloc(count, sizeof(float));
  if (!data)
    fail("no memory for %zu floats", count);
  return data;
}

// The element of v2 at (ef, g, c) goes to right[c * pitchOfC + g * pitchOfG + ef].
static Factors transposeInputs(const Contraction* x, long pitchOfC, long pitchOfG) {
  const long abCount = (long)x->a * x->b, efCount = (long)x->e * x->f;
  static Factors factors;
  if (!factors.left)
    factors = (Factors){zeros(abCount * x->d * x->g), zeros(efCount * x->g * x->c)};
#pragma omp parallel
  {
#pragma omp for nowait
    for (long ab = 0; ab < abCount; ++ab)
      for (long d = 0; d < x->d; ++d)
        for (long g = 0; g < x->g; ++g)
          factors.left[(ab * x->d + d) * x->g + g] = x->t2[(g * x->d + d) * abCount + ab];
#pragma omp for
    for (long g = 0; g < x->g; ++g)
      for (long c = 0; c < x->c; ++c)
        for (long ef = 0; ef < efCount; ++ef)
          factors.right[c * pitchOfC + g * pitchOfG + ef] = x->v2[(ef * x->g + g) * x->c + c];
  }
  return factors;
}

void contractInOneProduct(const Contraction* x, void multiply(const Product*)) {
  const int rows = x->a * x->b * x->d, run = x->e * x->f, columns = x->c * run;
  static float* product; // As [a b d][c e f], and zero between calls.
  if (!product)
    product = zeros((size_t)rows * columns);
  const Factors factors = transposeInputs(x, run, columns);
  multiply(&(Product){1, rows, columns, x->g, false, false, factors.left, factors.right, product});
#pragma omp parallel for
  for (long row = 0; row < rows; ++row)
    for (long c = 0; c < x->c; ++c) {
      float* from = product + row * columns + c * run;
      float* to = x->t3 + ((row / x->d * x->c + c) * x->d + row % x->d) * run;
#pragma omp simd
      for (int i = 0; i < run; ++i) {
        to[i] += from[i];
        from[i] = 0;
      }
    }
}

static Product sliceOf(const Contraction* x, Factors factors, long abc) {
  const int run = x->e * x->f;
  const float *left = factors.left + abc / x->c * x->d * x->g, *right = factors.right + abc % x->c * x->g * run;
  return (Product){1, x->d, run, x->g, false, false, left, right, x->t3 + abc * x->d * run};
}

void contractInSlices(const Contraction* x, void multiply(const Product*)) {
  const long run = (long)x->e * x->f;
  const Factors factors = transposeInputs(x, x->g * run, run);
  const Product first = sliceOf(x, factors, 0);
  multiply(&first); // Alone, because an entry point sets itself up in its first call.
#pragma omp parallel for
  for (long abc = 1; abc < (long)x->a * x->b * x->c; ++abc) {
    const Product slice = sliceOf(x, factors, abc);
    multiply(&slice);
  }
}
