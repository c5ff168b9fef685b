#include "kernels.h"

// T steps of conjugate gradient on the 5-point Laplacian, from x = 0. The grids' borders stay zero.
void cg_poisson(int M, int N, int T, const double b[M][N], double x[M][N], double r[M][N], double p[M][N],
                double Ap[M][N]) {
  REGION {
    double rr = 0;
#pragma mdh ( +:rr, +:rr )
    for (int i = 0; i < M; ++i)
      for (int j = 0; j < N; ++j) {
        x[i][j] = 0;
        p[i][j] = r[i][j] = i > 0 && i < M - 1 && j > 0 && j < N - 1 ? b[i][j] : 0;
        rr += r[i][j] * r[i][j];
      }

    for (int t = 0; t < T; ++t) {
#pragma mdh ( , )
      for (int i = 1; i < M - 1; ++i)
        for (int j = 1; j < N - 1; ++j)
          Ap[i][j] = 4 * p[i][j] - p[i - 1][j] - p[i + 1][j] - p[i][j - 1] - p[i][j + 1];

      double pAp = 0;
#pragma mdh ( +:pAp, +:pAp )
      for (int i = 1; i < M - 1; ++i)
        for (int j = 1; j < N - 1; ++j)
          pAp += p[i][j] * Ap[i][j];

      const double alpha = rr / pAp, old = rr;
#pragma mdh ( , )
      for (int i = 1; i < M - 1; ++i)
        for (int j = 1; j < N - 1; ++j)
          x[i][j] += alpha * p[i][j];

#pragma mdh ( , )
      for (int i = 1; i < M - 1; ++i)
        for (int j = 1; j < N - 1; ++j)
          r[i][j] -= alpha * Ap[i][j];

      rr = 0;
#pragma mdh ( +:rr, +:rr )
      for (int i = 1; i < M - 1; ++i)
        for (int j = 1; j < N - 1; ++j)
          rr += r[i][j] * r[i][j];

      const double beta = rr / old;
#pragma mdh ( , )
      for (int i = 1; i < M - 1; ++i)
        for (int j = 1; j < N - 1; ++j)
          p[i][j] = r[i][j] + beta * p[i][j];
    }
  }
}
