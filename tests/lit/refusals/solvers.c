// Solvers whose outer loop needs what its earlier iterations computed.
// RUN: mdhcc -fsyntax-only -Xclang -verify -Xclang -verify-ignore-unexpected=note %s
#include <math.h>

void seidel(int n, double u[n][n]) {
  int y, x;
#pragma mdh
  for (y = 1; y < n - 1; y++)
    for (x = 1; x < n - 1; x++) // expected-error@+1 {{iterations of loop 'y' depend on each other through 'u'}}
      u[y][x] = (u[y - 1][x] + u[y][x - 1] + u[y][x] + u[y][x + 1] + u[y + 1][x]) / 5;
}

void lu(int n, double A[n][n]) {
  int k, i, j;
#pragma mdh
  for (k = 0; k < n; k++)
    for (i = k + 1; i < n; i++)
      for (A[i][k] /= A[k][k], j = k + 1; j < n; j++) // expected-error@* {{loop 'k' depend on each other through 'A'}}
        A[i][j] -= A[i][k] * A[k][j];
}

void cholesky(int n, double L[n][n]) {
  int i, j, k;
#pragma mdh
  for (i = 0; i < n; i++)
    for (j = 0; j <= i; j++) {
      double rest = L[i][j];
      for (k = 0; k < j; k++)
        rest -= L[i][k] * L[j][k]; // expected-error {{iterations of loop 'i' depend on each other through 'L'}}
      L[i][j] = i == j ? sqrt(rest) : rest / L[j][j];
    }
}

void trisolv(int n, double L[n][n], const double* b, double* x) {
  int i, j;
#pragma mdh
  for (i = 0; i < n; i++) {
    double rest = b[i];
    for (j = 0; j < i; j++)
      rest -= L[i][j] * x[j]; // expected-error {{iterations of loop 'i' depend on each other through 'x'}}
    x[i] = rest / L[i][i];
  }
}
