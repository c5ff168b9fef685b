// OpenBLAS, or MKL, whose library takes the same calls.
#include "driver.h"
#include "peers/peers.h"

#include <cblas.h>
#include <omp.h>
#include <stdio.h>

#ifdef WITH_MKL
int MKL_Set_Threading_Layer(int layer);
void MKL_Set_Num_Threads(int count);
void MKL_Get_Version_String(char* text, int length);

// gcc's OpenMP, so that the process has one pool of threads.
__attribute__((constructor)) static void shareThreads(void) {
  enum { MKL_THREADING_GNU = 3 };
  MKL_Set_Threading_Layer(MKL_THREADING_GNU);
}

static void setThreads(int count) { MKL_Set_Num_Threads(count); }

const char* describeLibrary(void) {
  static char text[256];
  MKL_Get_Version_String(text, sizeof text - 1);
  return text;
}
#else
static void setThreads(int count) { openblas_set_num_threads(count); }

const char* describeLibrary(void) {
  static char text[256];
  snprintf(text, sizeof text, "%s, %d threads", openblas_get_config(), openblas_get_num_threads());
  return text;
}
#endif

static void useOneThread(void) {
  static int last;
  if (isNewProblem(&last))
    setThreads(1);
}

static void sgemm(Product p) {
  cblas_sgemm(CblasRowMajor, p.transposedA ? CblasTrans : CblasNoTrans, p.transposedB ? CblasTrans : CblasNoTrans, p.m,
              p.n, p.k, 1, p.a, pitchOfA(&p), p.b, pitchOfB(&p), 1, p.c, p.n);
}

void blasSgemm(const Product* p) {
  for (int item = 0; item < p->batch; ++item)
    sgemm(batchItem(p, item));
}

void blasSerialSgemm(const Product* p) {
  useOneThread();
  blasSgemm(p);
}

void blasParallelSgemm(const Product* p) {
  if (p->batch == 1)
    decline();
  useOneThread();
#pragma omp parallel for
  for (int item = 0; item < p->batch; ++item)
    sgemm(batchItem(p, item));
}

void blasSgemv(const Product* p) {
  if (p->batch != 1 || (p->m != 1 && (p->n != 1 || p->transposedA)))
    decline();
  if (p->m != 1)
    cblas_sgemv(CblasRowMajor, CblasNoTrans, p->m, p->k, 1, p->a, p->k, p->b, 1, 1, p->c, 1);
  else if (p->transposedB)
    cblas_sgemv(CblasRowMajor, CblasNoTrans, p->n, p->k, 1, p->b, p->k, p->a, 1, 1, p->c, 1);
  else
    cblas_sgemv(CblasRowMajor, CblasTrans, p->k, p->n, 1, p->b, p->n, p->a, 1, 1, p->c, 1);
}

void blasSger(const Product* p) {
  if (p->batch != 1 || p->k != 1)
    decline();
  cblas_sger(CblasRowMajor, p->m, p->n, 1, p->a, 1, p->b, 1, p->c, p->n);
}

void blasParallelSdot(const Product* p) {
  if (p->batch != 1 || p->m != 1 || p->n != 1)
    decline();
  useOneThread();
  float sum = 0;
#pragma omp parallel reduction(+ : sum)
  {
    long part = omp_get_thread_num(), parts = omp_get_num_threads();
    long first = p->k * part / parts, end = p->k * (part + 1) / parts;
    sum += cblas_sdot((int)(end - first), p->a + first, 1, p->b + first, 1);
  }
  *p->c += sum;
}

void blasDgemm(int m, int n, int k, const double* a, const double* b, double* c) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a, k, b, n, 1, c, n);
}

void blasCgemm(int m, int n, int k, const void* a, const void* b, void* c) {
  const float one[] = {1, 0};
  cblas_cgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, one, a, k, b, n, one, c, n);
}
