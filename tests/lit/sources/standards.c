/* The call that stands in for a directive draws no warning in the oldest and the newest C.
RUN: mdhcc -std=c89 -pedantic-errors -Wall -Wextra -Werror %s -o %t && env MDH_DEVICE=cpu %t
RUN: mdhcc -std=c23 -pedantic-errors -Wall -Wextra -Werror %s -o %t && env MDH_DEVICE=cpu %t
*/
static int scale = 2;
static int scaled(int x) { return scale * x; }

int main(void) {
  register int i;
  int sum = 0, scale = 1;
#pragma mdh(+ : sum)
  for (i = 0; i < 10; ++i)
    sum += scaled(i) + scale;
  return sum != 100 || i != 10;
}
