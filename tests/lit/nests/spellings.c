// Loops and temporaries in the spellings of older C.
// RUN: KERNEL_OPT=0 sh %S/Inputs/compare.sh %s %t | FileCheck %s
#include "Inputs/data.h"

enum { N = 12 };
static int a[N * N + 8], b[N * N + 8];
typedef struct {
  int x, y;
} Point;
typedef struct {
  int pitch, *data;
} Matrix;

static void headers(int n, int width) {
  size_t down;
  int i, j;
#pragma mdh(, )
  for (down = n; down--;)
    for (j = n; --j >= 0;)
      a[down * n + j] += (int)down - j;
  printf("%zu %d\n", down, j);
#pragma mdh
  for (i = 0, j = n; i < j; ++i, --j)
    a[i] -= b[j];
  printf("%d %d\n", i, j);
#pragma mdh(, )
  for (size_t row = n - 1; row < (size_t)n; --row)
    for (size_t column = 0; column + 4 <= (size_t)n; column += 4)
      a[row * n + column] *= 3;
#pragma mdh(, + : a[i])
  for (i = 0; !(2 * i >= n); ++i)
    for (j = i; j < n && j <= i + width; ++j)
      a[i] += b[j];
#pragma mdh
  for (unsigned k = 0, at = 1; k < (unsigned)n; ++k, at += 3)
    a[at] ^= b[k];
  SHOW(a);
}

static void temporaries(int n, int* to, const int* end, const Matrix* m) {
  const int* from;
  int *p, i, left;
  Point last = {0, 0};
#pragma mdh
  for (i = 0; i < n; ++i) {
    from = b + i;
    p = to + i * n;
    for (left = n; left--;)
      *p++ += *from++;
    last = (Point){i, b[i]};
  }
  printf("%d %d\n", last.x, last.y);
#pragma mdh
  for (p = to; p != end; ++p)
    *p += 1;
  printf("%td\n", p - to);
#pragma mdh
  for (i = 0; i < n; ++i) {
    int j = 0;
    while (j < n) {
      if (b[j] == i)
        goto found;
      ++j;
    }
    int bonus = 7;
    for (int k = i * n; k < (i + 1) * n; ++k)
      to[k] += bonus;
  found:
    bonus = j;
    to[i * n] += bonus;
  }
#pragma mdh(, )
  for (i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      if (b[j] > 0)
        m->data[i * m->pitch + j] = j;
  SHOW(a);
}

static void pitched(size_t pitch) {
#pragma mdh(, )
  for (int y = 0; y < 4; ++y)
    for (int x = 0; x < 5; ++x)
      ((int*)((char*)a + y * pitch))[x] += x;
  SHOW(a);
}

int main(void) {
  fillInts(b, N * N, -9, 9);
  // CHECK-COUNT-19: "fallback":null
  for (int n = N - 1; n > 0; n -= N - 2) {
    headers(n, 2);
    temporaries(n, a, a + n, &(Matrix){N, a});
  }
  pitched(24);
  // CHECK-NEXT: "fallback":"an offset in bytes is not a whole number of elements"
  pitched(26);
}
