#include "kernels.h"

void record_linkage(int M, int N, const Record* incoming, const Record* known, Match* matches) {
#pragma mdh ( , better:best )
  for (int i = 0; i < M; ++i) {
    Match best = noMatch;
    for (int j = 0; j < N; ++j)
      best = better(best, weigh(&incoming[i], &known[j], j));
    matches[i] = best;
  }
}
