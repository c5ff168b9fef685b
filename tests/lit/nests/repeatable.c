// Sums, scans and scatters of floats that do round have the same bits for any number of threads.
// RUN: mdhcc %s -o %t
// RUN: rm -f %t.trace
// RUN: env MDH_DEVICE=cpu MDH_THREADS=1 %t > %t.1
// RUN: env MDH_DEVICE=cpu MDH_THREADS=2 %t | diff %t.1 -
// RUN: env MDH_DEVICE=cpu MDH_THREADS=3 %t | diff %t.1 -
// RUN: env MDH_DEVICE=cpu MDH_THREADS=8 MDH_TRACE=%t.trace %t | diff %t.1 -
// RUN: FileCheck %s --implicit-check-not='"fallback":"' < %t.trace

// The order does matter: only the last line, whose bins are not copied, is that of the plain loop.
// RUN: env MDH_DEVICE=seq %t | paste - %t.1 | awk '$2 == $4 { print NR }' | FileCheck %s --check-prefix=SAME
// SAME-NOT: {{[1-6]}}
// SAME: 7
#include "Inputs/data.h"

enum { N = 1 << 21, MOST_BINS = 1 << 22 };
static int keys[N];
static float x[N], y[N], bins[MOST_BINS];

typedef struct {
  float count, mean;
} Mean;
static Mean merge(Mean a, Mean b) {
  return (Mean){a.count + b.count, a.mean + (b.mean - a.mean) * b.count / (a.count + b.count)};
}

static void scatter(int n, int count, float* into) {
  fillInts(keys, n, 0, count - 1);
  for (int b = 0; b < count; ++b)
    into[b] = 0;
#pragma mdh(+ : into[keys[i]])
  for (int i = 0; i < n; ++i)
    into[keys[i]] += x[i] * 1.7f;
  SHOW(bins);
}

int main(void) {
  fillInts(keys, N, -9000, 9999);
  for (int i = 0; i < N; ++i)
    x[i] = keys[i] / 7.0f;

  // CHECK: _combine_
  float sum = 0;
#pragma mdh(+ : sum)
  for (int i = 0; i < N; ++i)
    sum += x[i];
  SHOW(sum);

  // CHECK-NEXT: _combine_
  Mean mean = {0, 0};
#pragma mdh(merge : mean)
  for (int i = 0; i < N; ++i)
    mean = merge(mean, (Mean){1, x[i]});
  SHOW(mean);

  // CHECK-NEXT: _totals_
#pragma mdh(scan(+) : sum)
  for (int i = 0; i < N; ++i)
    y[i] = sum += x[i];
  SHOW(y);

  // CHECK-NEXT: _few_bins
  // CHECK-NEXT: _private_bins
  // CHECK-NEXT: _private_ranges
  // CHECK-NEXT: cpu_ranges
  scatter(N, 100, bins);
  scatter(N, 10000, bins);
  scatter(N, 200000, bins);
  scatter(N, MOST_BINS, bins);
}
