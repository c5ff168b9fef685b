#include <stdio.h>

void smooth(int n, const float* in, float* out);

enum { length = 1 << 20, middle = length / 2 };

int main(void) {
  static float signal[length], once[length], twice[length];
  signal[middle] = 64;
  smooth(length, signal, once);
  smooth(length, once, twice);
  printf("the peak falls from %g to %g\n", signal[middle], twice[middle]);
  return 0;
}
