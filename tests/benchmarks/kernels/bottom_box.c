#include "kernels.h"

#include <float.h>

// The sum of each box that starts at the bottom row and spans all columns, and the largest of them.
void bottom_box(int M, int N, const float A[M][N], float* boxes, float* result) {
  float box = 0, largest = -FLT_MAX;
#pragma mdh ( scan(+):box; max:largest, +:row )
  for (int i = 0; i < M; ++i) {
    float row = 0;
    for (int j = 0; j < N; ++j)
      row += A[i][j];
    box += row;
    boxes[i] = box;
    if (box > largest)
      largest = box;
  }
  *result = largest;
}
