#include "kernels.h"

void histogram_bytes(int N, const unsigned char* pixel, unsigned* count) {
#pragma mdh ( +:count[pixel[i]] )
  for (int i = 0; i < N; ++i)
    ++count[pixel[i]];
}
