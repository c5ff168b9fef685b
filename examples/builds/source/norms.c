#include "norms.h"

void row_norms(int rows, int columns, const float* matrix, float* norms) {
#pragma mdh ( , +:sum ) name(row_norms)
  for (int i = 0; i < rows; ++i) {
    float sum = 0;
    for (int k = 0; k < columns; ++k)
      sum += matrix[i * columns + k] * matrix[i * columns + k];
    norms[i] = sum;
  }
}
