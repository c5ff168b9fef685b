// Usage: app ROWS COLUMNS [ROWS COLUMNS]...
// Prints the bits of each product, and fails if one is not near the plain loop's.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef TERM
#define TERM A[i][k] * x[k]
#endif

static void multiply(int rows, int columns, const float (*A)[columns], const float* x, float* y) {
#pragma mdh (, +:y[i])
  for (int i = 0; i < rows; ++i)
    for (int k = 0; k < columns; ++k) y[i] += TERM;
}

int main(int count, char** words) {
  for (int word = 1; word + 1 < count; word += 2) {
    const int rows = atoi(words[word]), columns = atoi(words[word + 1]);
    float (*A)[columns] = malloc(rows * sizeof *A), *x = malloc(sizeof *A), *y = calloc(rows, sizeof *y);
    for (int k = 0; k < columns; ++k) {
      x[k] = 1.0f / (1 + k % 13);
      for (int i = 0; i < rows; ++i) A[i][k] = (i * 7 + k * 3) % 11 * 0.1f;
    }
    multiply(rows, columns, A, x, y);
    for (int i = 0; i < rows; ++i) {
      double sum = 0;
      for (int k = 0; k < columns; ++k) sum += TERM;
      if (!(fabs(y[i] - sum) <= 1e-4 * fabs(sum))) return 1;
      printf("%a ", y[i]);
    }
    printf("\n");
  }
}
