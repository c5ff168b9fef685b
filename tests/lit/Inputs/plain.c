#include <math.h>
#include <stdio.h>

int main(int argc, char** argv) {
  (void)argv;

  printf("%g\n", cbrt(8.0 * argc));
  return 0;
}
