// LIBXSMM is column-major, so it computes C' += B' A': m and n change places, and so do A and B.
#include "driver.h"
#include "peers/peers.h"

#include <libxsmm.h>
#include <omp.h>
#include <stdio.h>

// One kernel for `columns` adjacent columns of C.
static libxsmm_smmfunction generateKernel(const Product* p, int columns) {
  // A kernel has no cache tiles, and takes seconds for a large product.
  if (p->transposedB || (double)p->m * p->n * p->k > 0x1p26)
    decline();
  const int pitchA = pitchOfA(p), prefetch = LIBXSMM_PREFETCH_NONE;
  const int flags = p->transposedA ? LIBXSMM_GEMM_FLAG_TRANS_B : LIBXSMM_GEMM_FLAG_NONE;
  const float one = 1;
  libxsmm_smmfunction kernel =
      libxsmm_smmdispatch(columns, p->m, p->k, &p->n, &pitchA, &p->n, &one, &one, &flags, &prefetch);
  if (!kernel)
    decline();
  return kernel;
}

void xsmmKernel(const Product* p) {
  static libxsmm_smmfunction kernel;
  static int last;
  if (isNewProblem(&last))
    kernel = generateKernel(p, p->n);
  for (int item = 0; item < p->batch; ++item) {
    Product one = batchItem(p, item);
    kernel(one.b, one.a, one.c);
  }
}

// A batch is shared out by items, and a single product by strips of whole cache lines.
void xsmmParallelKernel(const Product* p) {
  static libxsmm_smmfunction wholeStrip, lastStrip;
  static int width, strips, last;
  if (isNewProblem(&last)) {
    int parts = p->batch > 1 ? 1 : omp_get_max_threads();
    width = LIBXSMM_MIN(p->n, LIBXSMM_UP(LIBXSMM_UPDIV(p->n, parts), 16));
    strips = LIBXSMM_UPDIV(p->n, width);
    wholeStrip = generateKernel(p, width);
    lastStrip = generateKernel(p, p->n - (strips - 1) * width);
  }
#pragma omp parallel for collapse(2)
  for (int item = 0; item < p->batch; ++item)
    for (int strip = 0; strip < strips; ++strip) {
      Product one = batchItem(p, item);
      (strip + 1 < strips ? wholeStrip : lastStrip)(one.b + strip * width, one.a, one.c + strip * width);
    }
}

void xsmmSgemm(const Product* p) {
  if (p->batch != 1)
    decline();
  const int pitchA = pitchOfA(p), pitchB = pitchOfB(p);
  const float one = 1;
  libxsmm_sgemm_omp(p->transposedB ? "T" : "N", p->transposedA ? "T" : "N", &p->n, &p->m, &p->k, &one, p->b, &pitchB,
                    p->a, &pitchA, &one, p->c, &p->n);
}

void xsmmDgemm(int m, int n, int k, const double* a, const double* b, double* c) {
  const double one = 1;
  libxsmm_dgemm_omp("N", "N", &n, &m, &k, &one, b, &n, a, &k, &one, c, &n);
}

const char* describeLibrary(void) {
  static char text[256];
  libxsmm_init();
  snprintf(text, sizeof text, "LIBXSMM %s, %s kernels", LIBXSMM_VERSION, libxsmm_get_target_arch());
  return text;
}
