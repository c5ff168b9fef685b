// The libraries' entry points. Each may keep what it sets up in its first call for a problem.
#pragma once

#include "peers/openmp.h"

#include <stdbool.h>

// C += A B for each of `batch` dense, row-major triples. A is m x k and B is k x n, unless stored transposed.
// A matrix-vector product has m = 1, and a dot product m = n = 1.
typedef struct {
  int batch, m, n, k;
  bool transposedA, transposedB;
  const float *a, *b;
  float* c;
} Product;

static inline int pitchOfA(const Product* p) { return p->transposedA ? p->m : p->k; }
static inline int pitchOfB(const Product* p) { return p->transposedB ? p->k : p->n; }

static inline Product batchItem(const Product* p, long item) {
  Product one = *p;
  one.batch = 1;
  one.a += item * p->m * p->k;
  one.b += item * p->k * p->n;
  one.c += item * p->m * p->n;
  return one;
}

// out[n][p][q][k] += in[n][stride p + r][stride q + s][c] filter[k][r][s][c], without padding.
// If it is depthwise, k equals c, and filter[c][r][s] sees only channel c.
// With channels first, the arrays are in[n][c][h][w], filter[k][c][r][s] and out[n][k][p][q].
typedef struct {
  int n, h, w, c, k, r, s, p, q, stride;
  bool isDepthwise, hasChannelsFirst;
  const float *in, *filter;
  float* out;
} Convolution;

// t3[a][b][c][d][e][f] += t2[g][d][a][b] v2[e][f][g][c], if the indices are "gdab" and "efgc".
typedef struct {
  int extents[7];
  const char *indicesOfT2, *indicesOfV2;
  const float *t2, *v2;
  float* t3;
} Contraction;

// Transposes both inputs, multiplies them, and transposes the product into t3.
void contractInOneProduct(const Contraction* x, void multiply(const Product*));
// Transposes both inputs. Then each slice of t3 is a product of its own, and OpenMP threads share these.
void contractInSlices(const Contraction* x, void multiply(const Product*));

// Where a library would use one core, the "Parallel" functions share the work among OpenMP threads.
void blasSgemm(const Product* p);
void blasSerialSgemm(const Product* p);
void blasParallelSgemm(const Product* p);
void blasSgemv(const Product* p);
void blasSger(const Product* p);
void blasParallelSdot(const Product* p);
void blasDgemm(int m, int n, int k, const double* a, const double* b, double* c);
void blasCgemm(int m, int n, int k, const void* a, const void* b, void* c);

void onednnSgemm(const Product* p);
void onednnMatmul(const Product* p);
// The first call reorders the filter. The last two let oneDNN lay out the images, and reorder those in every call.
void onednnConvolution(const Convolution* x);
void onednnBlockedConvolution(const Convolution* x);
void onednnWinogradConvolution(const Convolution* x);

void xsmmKernel(const Product* p);
void xsmmParallelKernel(const Product* p);
void xsmmSgemm(const Product* p);
void xsmmDgemm(int m, int n, int k, const double* a, const double* b, double* c);

// Its version, and the kernels that it picked for this processor. Each library's file defines it.
const char* describeLibrary(void);
