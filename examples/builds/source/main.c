#include "norms.h"

#include <stdio.h>

int main(void) {
  const float matrix[] = {3, 4, 5, 12};
  float norms[2];
  row_norms(2, 2, matrix, norms);
  printf("%g %g\n", norms[0], norms[1]);
  return 0;
}
