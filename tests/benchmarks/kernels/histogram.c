#include "kernels.h"

// Only the peers use B, the number of bins.
void histogram(int N, int B, const unsigned* key, unsigned* count) {
#pragma mdh ( +:count[key[i]] )
  for (int i = 0; i < N; ++i)
    ++count[key[i]];
}
