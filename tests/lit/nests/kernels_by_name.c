// The kernels that PolyBench names, written from their definitions. All numbers stay exact in a double.
// RUN: KERNEL_OPT=0 sh %S/Inputs/compare.sh %s %t | FileCheck %s --implicit-check-not='"fallback":"'
// CHECK-COUNT-25: "device":"cpu","fallback":null
#include "Inputs/data.h"

typedef double real;

/// C := alpha A B + beta C
void gemm(int m, int n, int l, real alpha, real beta, real C[m][n], real A[m][l], real B[l][n]) {
  int i, j, k;
#pragma mdh
  for (i = 0; i < m; i++) {
    for (j = 0; j < n; j++)
      C[i][j] = beta * C[i][j];
    for (k = 0; k < l; k++)
      for (j = 0; j < n; j++)
        C[i][j] += alpha * A[i][k] * B[k][j];
  }
}

/// D := alpha A B C + beta D
void twoProducts(int n, real alpha, real beta, real D[n][n], real A[n][n], real B[n][n], real C[n][n], real AB[n][n]) {
  int i, j, k;
  real sum;
#pragma mdh(, , + : sum)
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++) {
      sum = 0;
      for (k = 0; k < n; k++)
        sum += A[i][k] * B[k][j];
      AB[i][j] = alpha * sum;
    }
#pragma mdh
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++) {
      D[i][j] = beta * D[i][j];
      for (k = 0; k < n; k++)
        D[i][j] += AB[i][k] * C[k][j];
    }
}

/// C := alpha A A' + beta C, in the lower triangle
void syrk(int n, int m, real alpha, real beta, real C[n][n], real A[n][m]) {
  int i, j, k;
#pragma mdh
  for (i = 0; i < n; i++)
    for (j = 0; j <= i; j++) {
      C[i][j] = beta * C[i][j];
      for (k = 0; k < m; k++)
        C[i][j] += alpha * A[i][k] * A[j][k];
    }
}

/// C := alpha (A B' + B A') + beta C, in the lower triangle
void syr2k(int n, int m, real alpha, real beta, real C[n][n], real A[n][m], real B[n][m]) {
  int i, j, k;
#pragma mdh(++)
  for (i = 0; i < n; i++) {
    for (j = 0; j <= i; j++)
      C[i][j] = beta * C[i][j];
    for (k = 0; k < m; k++)
      for (j = 0; j <= i; j++)
        C[i][j] += alpha * (A[i][k] * B[j][k] + B[i][k] * A[j][k]);
  }
}

/// B := alpha L' B, where L has a unit diagonal. A row needs the old rows below it, but columns are independent.
void trmm(int m, int n, real alpha, real L[m][m], real B[m][n]) {
  int i, j, k;
#pragma mdh
  for (j = 0; j < n; j++)
    for (i = 0; i < m; i++) {
      for (k = i + 1; k < m; k++)
        B[i][j] += L[k][i] * B[k][j];
      B[i][j] *= alpha;
    }
}

/// y += A' (A x)
void atax(int m, int n, real A[m][n], real x[n], real y[n], real Ax[m]) {
  int i, j;
#pragma mdh(+ : y[j])
  for (i = 0; i < m; i++) {
    Ax[i] = 0;
    for (j = 0; j < n; j++)
      Ax[i] += A[i][j] * x[j];
    for (j = 0; j < n; j++)
      y[j] += A[i][j] * Ax[i];
  }
}

/// q := A p and s += A' r
void bicg(int m, int n, real A[m][n], real p[n], real q[m], real r[m], real s[n]) {
  int i, j;
#pragma mdh
  for (i = 0; i < m; i++) {
    q[i] = 0;
    for (j = 0; j < n; j++) {
      q[i] += A[i][j] * p[j];
      s[j] += A[i][j] * r[i];
    }
  }
}

/// x += A u and y += A' v
void mvt(int n, real A[n][n], real u[n], real v[n], real x[n], real y[n]) {
  int i, j;
#pragma mdh(, + : x[i]; + : y[i])
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++) {
      x[i] += A[i][j] * u[j];
      y[i] += A[j][i] * v[j];
    }
}

/// A += U' V of rank two; x += beta A' y + z; w += alpha A x
void gemver(int n, real alpha, real beta, real A[n][n], real U[2][n], real V[2][n], real w[n], real x[n], real y[n],
            real z[n]) {
  int i, j;
#pragma mdh
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++)
      A[i][j] += U[0][i] * V[0][j] + U[1][i] * V[1][j];
#pragma mdh
  for (i = 0; i < n; i++) {
    for (j = 0; j < n; j++)
      x[i] += beta * A[j][i] * y[j];
    x[i] += z[i];
  }
#pragma mdh
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++)
      w[i] += alpha * A[i][j] * x[j];
}

/// y := alpha A x + beta B x
void gesummv(int n, real alpha, real beta, real A[n][n], real B[n][n], real x[n], real y[n]) {
  int i, j;
  real Ax, Bx;
#pragma mdh
  for (i = 0; i < n; i++) {
    Ax = Bx = 0;
    for (j = 0; j < n; j++) {
      Ax += A[i][j] * x[j];
      Bx += B[i][j] * x[j];
    }
    y[i] = alpha * Ax + beta * Bx;
  }
}

/// Each fibre of A is multiplied by X, in place
void doitgen(int nr, int nq, int np, real A[nr][nq][np], real X[np][np], real sum[np]) {
  int r, q, p, s;
#pragma mdh(, ) private(sum[0 : np])
  for (r = 0; r < nr; r++)
    for (q = 0; q < nq; q++) {
      for (p = 0; p < np; p++)
        for (sum[p] = 0, s = 0; s < np; s++)
          sum[p] += A[r][q][s] * X[s][p];
      for (p = 0; p < np; p++)
        A[r][q][p] = sum[p];
    }
}

/// Of n samples of m variables, which end up centred
void covariance(int n, int m, real X[n][m], real mean[m], real S[m][m]) {
  int a, b, k;
#pragma mdh
  for (a = 0; a < m; a++) {
    mean[a] = 0;
    for (k = 0; k < n; k++)
      mean[a] += X[k][a];
    mean[a] /= n;
  }
#pragma mdh
  for (k = 0; k < n; k++)
    for (a = 0; a < m; a++)
      X[k][a] -= mean[a];
#pragma mdh
  for (a = 0; a < m; a++)
    for (b = 0; b <= a; b++) {
      S[a][b] = 0;
      for (k = 0; k < n; k++)
        S[a][b] += X[k][a] * X[k][b];
      S[b][a] = S[a][b] /= n - 1;
    }
}

void jacobi(int n, real next[n][n], real u[n][n]) {
  int y, x;
#pragma mdh
  for (y = 1; y < n - 1; y++)
    for (x = 1; x < n - 1; x++)
      next[y][x] = (u[y - 1][x] + u[y][x - 1] + u[y][x] + u[y][x + 1] + u[y + 1][x]) / 5;
}

void heat(int n, real next[n][n][n], real u[n][n][n]) {
  int z, y, x;
#pragma mdh(, , )
  for (z = 1; z < n - 1; z++)
    for (y = 1; y < n - 1; y++)
      for (x = 1; x < n - 1; x++)
        next[z][y][x] = u[z][y][x] + (u[z - 1][y][x] + u[z + 1][y][x] + u[z][y - 1][x] + u[z][y + 1][x] +
                                      u[z][y][x - 1] + u[z][y][x + 1] - 6 * u[z][y][x]) /
                                         8;
}

/// Yee's scheme, driven from the first row
void fdtd(int steps, int m, int n, real Ex[m][n], real Ey[m][n], real Hz[m][n], real source[steps]) {
  int t, i, j;
  for (t = 0; t < steps; t++) {
#pragma mdh
    for (i = 0; i < m; i++)
      for (j = 0; j < n; j++) {
        Ey[i][j] = i == 0 ? source[t] : Ey[i][j] - (Hz[i][j] - Hz[i - 1][j]) / 2;
        if (j > 0)
          Ex[i][j] -= (Hz[i][j] - Hz[i][j - 1]) / 2;
      }
#pragma mdh
    for (i = 0; i < m - 1; i++)
      for (j = 0; j < n - 1; j++)
        Hz[i][j] -= 0.75 * ((Ex[i][j + 1] - Ex[i][j]) + (Ey[i + 1][j] - Ey[i][j]));
  }
}

enum { ARRAYS = 7, SIZE = 1000 };
static real arrays[ARRAYS][SIZE];

static void fill(void) {
  int numbers[ARRAYS * SIZE];
  fillInts(numbers, ARRAYS * SIZE, 1, 9);
  for (int at = 0; at < ARRAYS * SIZE; ++at)
    arrays[at / SIZE][at % SIZE] = numbers[at];
}

#define RUN(call) (fill(), call, show(#call, arrays, sizeof arrays))

int main(void) {
  void *a = arrays[0], *b = arrays[1], *c = arrays[2], *d = arrays[3], *e = arrays[4], *f = arrays[5], *g = arrays[6];
  RUN(gemm(19, 27, 23, 2, 3, a, b, c));
  RUN(twoProducts(21, 2, 3, a, b, c, d, e));
  RUN(syrk(25, 17, 2, 3, a, b));
  RUN(syr2k(25, 17, 2, 3, a, b, c));
  RUN(trmm(19, 27, 2, a, b));
  RUN(atax(19, 27, a, b, c, d));
  RUN(bicg(19, 27, a, b, c, d, e));
  RUN(mvt(29, a, b, c, d, e));
  RUN(gemver(29, 2, 3, a, b, c, d, e, f, g));
  RUN(gesummv(29, 2, 3, a, b, c, d));
  RUN(doitgen(5, 7, 19, a, b, c));
  RUN(covariance(32, 21, a, b, c));
  RUN((jacobi(29, a, b), jacobi(29, b, a)));
  RUN((heat(9, a, b), heat(9, b, a)));
  RUN(fdtd(2, 19, 27, a, b, c, d));
}
