// Each array ends at an unreadable page, and the device copies whole footprints.
// RUN: sh %S/Inputs/compare.sh %s %t -D_DEFAULT_SOURCE | FileCheck %s --implicit-check-not='"fallback":"'
// RUN: env MDH_DEVICE=opencl MDH_AS_GPU=1 %t.mdh | diff %t.expected -
// CHECK-COUNT-5: "fallback":null
#include "Inputs/data.h"

#include <sys/mman.h>
#include <unistd.h>

enum { N = 40 };
static int y[N], picks[N];

static int* fenced(int count) {
  const long page = sysconf(_SC_PAGESIZE);
  char* memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(memory + page, page, PROT_NONE);
  int* data = (int*)(memory + page) - count;
  fillInts(data, count, 1, 9);
  return data;
}

int main(void) {
  int n = N, side = 6;
  const int *x = fenced(N), *half = fenced(N / 2), *upper = fenced(side * (side - 1));
  fillInts(picks, N, -N, N / 2 - 1);
#pragma mdh
  for (int i = 0; i < n; ++i)
    y[i] = (i + 1 < n ? x[i + 1] : 0) + x[i + 3 < n ? i + 3 : n - 1];
#pragma mdh
  for (int i = 0; i < n; ++i)
    if (picks[i] >= 0)
      y[i] += half[picks[i]];
#pragma mdh
  for (int i = 0; i < side; ++i)
    for (int j = i + 1; j < side; ++j)
      y[i] += upper[i * side + j];
#pragma mdh
  for (int i = 0; i < n; ++i) {
    int at = i;
    while (at < n - 1 && x[at] < 7)
      at++;
    y[i] += at;
  }
  int *signs = fenced(N), *counts = fenced(N);
#pragma mdh
  for (int i = 0; i < n; ++i) {
    signs[i] = picks[i] % 2;
    if (signs[i] > 0)
      for (int j = 0; j < n; ++j)
        counts[i] += x[j];
  }
  show("counts", counts, N * sizeof *counts);
  SHOW(y);
}
