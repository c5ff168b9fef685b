#include "driver.h"
#include "peers/peers.h"

#include <cblas.h>
#include <omp.h>
#include <stdio.h>

static void sgemm(Product p) {
  cblas_sgemm(CblasRowMajor, p.transposedA ? CblasTrans : CblasNoTrans, p.transposedB ? CblasTrans : CblasNoTrans, p.m,
              p.n, p.k, 1, p.a, pitchOfA(&p), p.b, pitchOfB(&p), 1, p.c, p.n);
}

void openblasSgemm(const Product* p) {
  for (int item = 0; item < p->batch; ++item)
    sgemm(batchItem(p, item));
}

void openblasSerialSgemm(const Product* p) {
  if (openblas_get_num_threads() != 1)
    openblas_set_num_threads(1);
  openblasSgemm(p);
}

void openblasParallelSgemm(const Product* p) {
  if (p->batch == 1)
    decline();
  openblas_set_num_threads(1);
#pragma omp parallel for
  for (int item = 0; item < p->batch; ++item)
    sgemm(batchItem(p, item));
}

void openblasSgemv(const Product* p) {
  if (p->batch != 1 || p->m != 1)
    decline();
  if (p->transposedB)
    cblas_sgemv(CblasRowMajor, CblasNoTrans, p->n, p->k, 1, p->b, p->k, p->a, 1, 1, p->c, 1);
  else
    cblas_sgemv(CblasRowMajor, CblasTrans, p->k, p->n, 1, p->b, p->n, p->a, 1, 1, p->c, 1);
}

void openblasParallelSdot(const Product* p) {
  if (p->batch != 1 || p->m != 1 || p->n != 1)
    decline();
  openblas_set_num_threads(1);
  float sum = 0;
#pragma omp parallel reduction(+ : sum)
  {
    long part = omp_get_thread_num(), parts = omp_get_num_threads();
    long first = p->k * part / parts, end = p->k * (part + 1) / parts;
    sum += cblas_sdot((int)(end - first), p->a + first, 1, p->b + first, 1);
  }
  *p->c += sum;
}

void openblasDgemm(int m, int n, int k, const double* a, const double* b, double* c) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a, k, b, n, 1, c, n);
}

const char* describeLibrary(void) {
  static char text[256];
  snprintf(text, sizeof text, "%s, %d threads", openblas_get_config(), openblas_get_num_threads());
  return text;
}
