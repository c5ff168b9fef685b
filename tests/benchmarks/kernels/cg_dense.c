#include "kernels.h"

// T steps of conjugate gradient on A x = b, from x = 0.
void cg_dense(int N, int T, const double A[N][N], const double* b, double* x, double* r, double* p, double* Ap) {
  REGION {
    double rr = 0;
#pragma mdh ( +:rr )
    for (int i = 0; i < N; ++i) {
      x[i] = 0;
      p[i] = r[i] = b[i];
      rr += b[i] * b[i];
    }

    for (int t = 0; t < T; ++t) {
#pragma mdh ( , +:sum )
      for (int i = 0; i < N; ++i) {
        double sum = 0;
        for (int j = 0; j < N; ++j)
          sum += A[i][j] * p[j];
        Ap[i] = sum;
      }

      double pAp = 0;
#pragma mdh ( +:pAp )
      for (int i = 0; i < N; ++i)
        pAp += p[i] * Ap[i];

      const double alpha = rr / pAp, old = rr;
#pragma mdh ( ++ )
      for (int i = 0; i < N; ++i)
        x[i] += alpha * p[i];

#pragma mdh ( ++ )
      for (int i = 0; i < N; ++i)
        r[i] -= alpha * Ap[i];

      rr = 0;
#pragma mdh ( +:rr )
      for (int i = 0; i < N; ++i)
        rr += r[i] * r[i];

      const double beta = rr / old;
#pragma mdh ( ++ )
      for (int i = 0; i < N; ++i)
        p[i] = r[i] + beta * p[i];
    }
  }
}
