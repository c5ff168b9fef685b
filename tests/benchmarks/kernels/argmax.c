#include "kernels.h"

#include <float.h>

void argmax(int N, const float* x, int* result) {
  float peak = -FLT_MAX;
  int where = -1;
#pragma mdh ( max:peak )
  for (int i = 0; i < N; ++i)
    if (x[i] > peak) {
      peak = x[i];
      where = i;
    }
  *result = where;
}
