// A compaction's condition is computed in two kernels, and only one of them also needs x * x by itself. Whatever is fused,
// both must decide alike, or the output has gaps. All points lie within a rounding error of the circle.
// RUN: mdhcc %s -o %t -lm
// RUN: rm -f %t.trace
// RUN: env MDH_DEVICE=cpu MDH_THREADS=2 MDH_TRACE=%t.trace %t
// RUN: FileCheck %s < %t.trace
// CHECK: "fallback":null{{.*}}_totals_
#include <math.h>
#include <stdlib.h>

enum { N = 1 << 18 };
static float x[N], y[N], squares[N];
static int kept[N];

int main(void) {
  for (int i = 0; i < N; ++i) {
    x[i] = drand48();
    y[i] = sqrt(1 - (double)x[i] * x[i]);
    kept[i] = -1;
  }
  int count = 0;
#pragma mdh(scan(+) : count) independent
  for (int i = 0; i < N; ++i) {
    squares[i] = x[i] * x[i];
    if (x[i] * x[i] + y[i] * y[i] < 1)
      kept[count++] = i;
  }
  for (int at = 0; at < count; ++at)
    if (kept[at] < 0 || (at > 0 && kept[at] <= kept[at - 1]))
      return 1;
  return count < N / 100 || kept[count] != -1;
}
