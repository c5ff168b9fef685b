#include "kernels.h"

void bicg(int M, int N, const float A[M][N], const float p[N], const float r[M], float q[M], float s[N]) {
  REGION {
#pragma mdh ( , +:q[i] )
    for (int i = 0; i < M; ++i)
      for (int j = 0; j < N; ++j)
        q[i] += A[i][j] * p[j];

#pragma mdh ( +:s[j], )
    for (int i = 0; i < M; ++i)
      for (int j = 0; j < N; ++j)
        s[j] += r[i] * A[i][j];
  }
}
