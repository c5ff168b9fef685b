// Stands for the reader's program in the manual's commands.
#include <stdio.h>

enum { Count = 50000 };
static float x[Count];

int main(void) {
#pragma mdh
  for (int i = 0; i < Count; ++i)
    x[i] += 2;
  printf("%g\n", x[7]);
  return 0;
}
