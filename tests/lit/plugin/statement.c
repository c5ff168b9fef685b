// With its call a nest is still one statement, and draws no warning in any dialect.
// DEFINE: %{strict} = clang %{plugin} -Weverything -Wsystem-headers -Wno-unsafe-buffer-usage -Wno-unused-macros -Werror -pedantic-errors
// RUN: grep -v '^//' %s > %t.c
// RUN: %{strict} -std=c23 -c %t.c -o %t.o
// RUN: %{strict} -std=c89 %t.c %{runtime} -o %t
// RUN: rm -f %t.trace
// RUN: env MDH_DEVICE=cpu MDH_TRACE=%t.trace %t | FileCheck %s
// RUN: grep '"device":"cpu","fallback":null' %t.trace | count 4
// RUN: env MDH_DEVICE=seq %t | FileCheck %s
// CHECK: 45 10 -1 7
// CHECK-NEXT: 18 10 1.5

int printf(const char *, ...);

#pragma GCC visibility push(hidden)
#pragma pack(1)
#define notes broken
#define pointer broken
#define i32 broken

static int x[10];

static int danglingElse(int n, int *counter) {
  int sum = 0, i;
  if (n > 0)
#pragma mdh (+:sum)
    for (i = 0; i < n; ++i) sum += x[i];
  else
    (void)(i = 7), sum = -1;
  *counter = i;
  return sum;
}

static void labels(int mdh1_begin, int mdh_value) {
  register int i;
  int mdh1_end = 2;
  switch (mdh_value) {
  case 1:
#pragma mdh
    for (i = 0; i < mdh1_begin; ++i) x[i] = i;
    break;
  default:
    goto twice;
  }
  return;
twice:
#pragma mdh
  for (i = 0; i < mdh1_begin; ++i) x[i] *= mdh1_end;
  printf("%d %d ", x[9], i);
}

static double parameters(signed char a, unsigned short b, unsigned long c, float d, double e) {
  double out[4];
  int i;
  do
#pragma mdh
    for (i = 0; i < 4; ++i) out[i] = a + b + (double)(c >> 31) + (double)d + e; while (0);
  return out[3];
}

int main(void) {
  int first, second, sum, none;
  labels(10, 1);
  sum = danglingElse(10, &first);
  none = danglingElse(0, &second);
  printf("%d %d %d %d\n", sum, first, none, second);
  labels(10, 2);
  printf("%g\n", parameters(-3, 2, 1UL << 32, 0.25f, 0.25));
  return 0;
}
