#include "peers/openmp.h"

#include <float.h>
#include <limits.h>
#include <stddef.h>

void prefixSumSerial(int N, const float* restrict x, float* restrict y) {
  float sum = 0;
  for (int i = 0; i < N; ++i)
    y[i] = sum += x[i];
}

void prefixSumSimd(int N, const float* restrict x, float* restrict y) {
  float sum = 0;
#pragma omp simd reduction(inscan, + : sum)
  for (int i = 0; i < N; ++i) {
    sum += x[i];
#pragma omp scan inclusive(sum)
    y[i] = sum;
  }
}

void prefixSumParallel(int N, const float* restrict x, float* restrict y) {
  float sum = 0;
#pragma omp parallel for reduction(inscan, + : sum)
  for (int i = 0; i < N; ++i) {
    sum += x[i];
#pragma omp scan inclusive(sum)
    y[i] = sum;
  }
}

void prefixSumParallelSimd(int N, const float* restrict x, float* restrict y) {
  float sum = 0;
#pragma omp parallel for simd reduction(inscan, + : sum)
  for (int i = 0; i < N; ++i) {
    sum += x[i];
#pragma omp scan inclusive(sum)
    y[i] = sum;
  }
}

void rowScansParallel(int M, int N, const float* A, float* B) {
#pragma omp parallel for
  for (ptrdiff_t i = 0; i < M; ++i)
    prefixSumSerial(N, A + i * N, B + i * N);
}

void rowScansParallelSimd(int M, int N, const float* A, float* B) {
#pragma omp parallel for
  for (ptrdiff_t i = 0; i < M; ++i)
    prefixSumSimd(N, A + i * N, B + i * N);
}

void histogramBytesSerial(int N, const unsigned char* restrict pixel, unsigned* restrict count) {
  for (int i = 0; i < N; ++i)
    ++count[pixel[i]];
}

void histogramBytesReduction(int N, const unsigned char* restrict pixel, unsigned* restrict count) {
#pragma omp parallel for reduction(+ : count[ : 256])
  for (int i = 0; i < N; ++i)
    ++count[pixel[i]];
}

void histogramSerial(int N, int B, const unsigned* restrict key, unsigned* restrict count) {
  for (int i = 0; i < N; ++i)
    ++count[key[i]];
}

void histogramReduction(int N, int B, const unsigned* restrict key, unsigned* restrict count) {
#pragma omp parallel for reduction(+ : count[ : B])
  for (int i = 0; i < N; ++i)
    ++count[key[i]];
}

void histogramAtomic(int N, int B, const unsigned* restrict key, unsigned* restrict count) {
#pragma omp parallel for
  for (int i = 0; i < N; ++i)
#pragma omp atomic
    ++count[key[i]];
}

// OpenMP combines in any order, so its operators must settle ties by the position.
typedef struct {
  float value;
  int where;
} Peak;

static inline Peak higher(Peak a, Peak b) {
  return b.value > a.value || (b.value == a.value && b.where < a.where) ? b : a;
}
#pragma omp declare reduction(higher:Peak : omp_out = higher(omp_out, omp_in)) initializer(omp_priv = omp_orig)

static inline Match likelier(Match a, Match b) {
  return b.weight > a.weight || (b.weight == a.weight && b.record < a.record) ? b : a;
}
#pragma omp declare reduction(likelier:Match : omp_out = likelier(omp_out, omp_in)) initializer(omp_priv = omp_orig)

void argmaxParallel(int N, const float* x, int* result) {
  Peak peak = {-FLT_MAX, -1};
#pragma omp parallel for reduction(higher : peak)
  for (int i = 0; i < N; ++i)
    if (x[i] > peak.value)
      peak = (Peak){x[i], i};
  *result = peak.where;
}

void argmaxParallelSimd(int N, const float* x, int* result) {
  Peak peak = {-FLT_MAX, -1};
#pragma omp parallel for simd reduction(higher : peak)
  for (int i = 0; i < N; ++i)
    if (x[i] > peak.value)
      peak = (Peak){x[i], i};
  *result = peak.where;
}

void argmaxTwoPasses(int N, const float* x, int* result) {
  float peak = -FLT_MAX;
  int where = INT_MAX;
#pragma omp parallel for simd reduction(max : peak)
  for (int i = 0; i < N; ++i)
    peak = x[i] > peak ? x[i] : peak;
#pragma omp parallel for simd reduction(min : where)
  for (int i = 0; i < N; ++i) {
    int candidate = x[i] == peak ? i : INT_MAX;
    where = candidate < where ? candidate : where;
  }
  *result = where;
}

void recordLinkageParallel(int M, int N, const Record* incoming, const Record* known, Match* matches) {
#pragma omp parallel for
  for (int i = 0; i < M; ++i) {
    Match best = noMatch;
    for (int j = 0; j < N; ++j)
      best = better(best, weigh(&incoming[i], &known[j], j));
    matches[i] = best;
  }
}

void recordLinkageParallelSimd(int M, int N, const Record* incoming, const Record* known, Match* matches) {
#pragma omp parallel for
  for (int i = 0; i < M; ++i) {
    Match best = noMatch;
#pragma omp simd reduction(likelier : best)
    for (int j = 0; j < N; ++j)
      best = better(best, weigh(&incoming[i], &known[j], j));
    matches[i] = best;
  }
}

void recordLinkageInterchanged(int M, int N, const Record* incoming, const Record* known, Match* matches) {
#pragma omp parallel
  {
#pragma omp for simd schedule(static) nowait
    for (int i = 0; i < M; ++i)
      matches[i] = noMatch;
    for (int j = 0; j < N; ++j)
#pragma omp for simd schedule(static) nowait
      for (int i = 0; i < M; ++i)
        matches[i] = better(matches[i], weigh(&incoming[i], &known[j], j));
  }
}

void bottomBoxParallelSimd(int M, int N, const float* A, float* boxes, float* result) {
#pragma omp parallel for
  for (ptrdiff_t i = 0; i < M; ++i) {
    float row = 0;
#pragma omp simd reduction(+ : row)
    for (int j = 0; j < N; ++j)
      row += A[i * N + j];
    boxes[i] = row;
  }
  float box = 0, largest = -FLT_MAX;
  for (int i = 0; i < M; ++i) {
    boxes[i] = box += boxes[i];
    largest = box > largest ? box : largest;
  }
  *result = largest;
}
