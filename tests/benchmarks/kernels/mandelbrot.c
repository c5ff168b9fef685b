#include "kernels.h"

void mandelbrot(int M, int N, int limit, int steps[M][N]) {
#pragma mdh ( , )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j)
      steps[i][j] = stepsToEscape(3.0F * j / N - 2, 2.5F * i / M - 1.25F, limit);
}
