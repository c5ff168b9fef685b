// Only the leader of a team stores its total, also on PoCL, which must see the items meet again after that branch.
// RUN: mdhcc %s -o %t && env MDH_DEVICE=seq %t > %t.expected
// RUN: env MDH_DEVICE=opencl MDH_AS_GPU=1 %t | diff %t.expected -
#include "../nests/Inputs/data.h"

static const float taps[4] = {-2, 3, 1, 1};

static void columns(unsigned n, unsigned m, int ld, const float A[][ld], unsigned* y) {
#pragma mdh(, + : sum)
  for (unsigned i = 0; i < n; ++i) {
    unsigned sum = 0;
    for (unsigned j = 0; j < m; ++j)
      sum += (int)taps[(int)A[j][i] & 3];
    y[i] = sum;
  }
}

int main(void) {
  static float A[264][200];
  static unsigned y[200];
  for (int at = 0; at < 264 * 200; ++at)
    A[at / 200][at % 200] = at * 7 % 11 - 4;
  columns(200, 264, 200, A, y);
  SHOW(y);
}
