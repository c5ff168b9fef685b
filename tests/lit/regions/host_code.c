// Host code in a region sees current data, however it gets at it. Two nests serve all cases, so that few kernels are built.
// RUN: gcc -O1 %s -o %t.plain && %t.plain > %t.expected
// RUN: mdhcc -O2 -Wall -Wextra -Wshadow -Werror --kernel-opt=0 %s -o %t
// RUN: env MDH_DEVICE=cpu %t | diff - %t.expected
// RUN: rm -f %t.trace && env MDH_DEVICE=opencl MDH_AS_GPU=1 MDH_TRACE=%t.trace %t | diff - %t.expected
// RUN: not grep -v '"fallback":null' %t.trace
// RUN: env MDH_DEVICE=seq %t | diff - %t.expected
// RUN: env MDH_VERIFY=1 %t | diff - %t.expected
#include <assert.h>
#include <complex.h>
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 40 };
static unsigned a[N], b[N];

static void mix(int n, unsigned *x) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    x[i] = x[i] * 5 + i + 1;
}

static void add_to_bytes(int n, void *bytes, int step) {
  unsigned char *x = bytes;
#pragma mdh
  for (int i = 0; i < n; ++i)
    x[i] += step;
}

static unsigned checksum(int n, const unsigned *x) {
  unsigned sum = 0;
  for (int i = 0; i < n; ++i)
    sum = sum * 31 + x[i];
  return sum;
}
#define SHOW(value) printf("%s %d: %lu\n", __func__, __LINE__, (unsigned long)(value))
#define SWAP(x, y) do { unsigned kept = (x); (x) = (y); (y) = kept; } while (0)

static unsigned mixed_first(unsigned *x) {
  mix(N, x);
  return 7;
}

static void elements(void) {
#pragma mdh region
  for (int step = 0; step < 3; ++step) {
    mix(N, a);
    SHOW(a[3]++ + *(a + 7));
    mix(N, a);
    SWAP(a[0], a[N - 1]);
    a[5] = mixed_first(a);
    a[6] += mixed_first(a);
    mix(N, a);
    for (int i = 1; i <= N - 2; i++)
      b[N - 1 - i] += a[i + 1];
    mix(N, b);
    int at;
    for (at = 0; at < N; ++at)
      if (at % 3 == 0)
        a[at] ^= b[at];
    mix(N, a);
    unsigned row[a[0] % 5 + 1], (*rows)[b[0] % 3 + 1] = 0;
    SHOW(sizeof row + sizeof *rows);
    mix(N, a);
    SHOW(a[2] ?: 1);
  }
  SHOW(checksum(N, a) + checksum(N, b));
}

struct __attribute__((packed)) Packed {
  char tag;
  unsigned value;
};
struct Odd {
  unsigned low : 5, high : 11;
  union { unsigned whole; unsigned short halves[2]; };
  struct Packed packed;
  _Complex int point;
  int __attribute__((vector_size(16))) lanes;
};

static void odd_lvalues(void) {
  static struct Odd odd;
  struct Odd *p = &odd;
#pragma mdh region
  {
    add_to_bytes(sizeof odd, p, 3);
    p->high += odd.low;
    add_to_bytes(sizeof odd, p, 3);
    p->whole += 1;
    SHOW(p->halves[0]);
    add_to_bytes(sizeof odd, p, 3);
    p->packed.value++;
    __imag__ p->point = 4;
    p->lanes[2] = p->lanes[1] + 1;
    add_to_bytes(sizeof odd, p, 3);
    const struct Odd copy = *p;
    SHOW(copy.high + copy.whole + copy.packed.value + __imag__ copy.point + copy.lanes[2]);
    p->low = mixed_first(a);
  }
  SHOW(odd.low);
}

static int by_value(const void *x, const void *y) { return (*(const unsigned *)x > *(const unsigned *)y) - (*(const unsigned *)x < *(const unsigned *)y); }

static void library(void) {
  char text[16] = "abcdef", line[40];
#pragma mdh region
  {
    add_to_bytes(6, text, 1);
    printf("%s %zu %5.2f%%\n", text, strlen(text), 1.5);
    add_to_bytes(6, text, 1);
    printf("%.3s\n", text);
    add_to_bytes(6, text, 1);
    snprintf(line, sizeof line, "<%s>", text);
    add_to_bytes(3, line, 2);
    puts(strcpy(text, line));
    mix(N, a);
    memmove(a + 1, a, 9 * sizeof *a);
    mix(N, a);
    memset(a + 20, 1, 8);
    mix(N, a);
    memcpy(b, a, sizeof b);
    mix(N, b);
    SHOW(memcmp(a, b, sizeof a) < 0);
    errno = 0;
    mix(N, a);
    qsort(a, N, sizeof *a, by_value);
    mix(N, a);
    assert(a[0] != 0 && errno == 0);
    fflush(0);
  }
  SHOW(checksum(N, a));
}

static unsigned on_the_stack(int n, unsigned seed) {
  unsigned fixed[N] = {seed}, variable[n];
  memset(variable, 0, sizeof variable);
  mix(N, fixed);
  mix(n, variable);
  mix(1, &seed);
  return fixed[0] + seed;
}

static void lifetimes(void) {
#pragma mdh region
  for (unsigned step = 0, counter = 0; step < 3; ++step) {
    unsigned *block = calloc(N, sizeof *block);
    mix(N, block);
    block = realloc(block, (step + 2) * N * sizeof *block);
    SHOW(block[9]);
    mix(N, block);
    free(block);
    SHOW(on_the_stack(N + step, step));
    mix(1, &counter);
    SHOW(counter);
    {
      unsigned *unnamed = (unsigned[]){1, 2, step};
      mix(3, unnamed);
      SHOW(unnamed[2]);
    }
    switch (step) {
      unsigned passed[2];
    case 1:
      passed[0] = passed[1] = 1;
      mix(2, passed);
      SHOW(passed[1]);
    }
  }
}

static unsigned counted(unsigned *x) {
  static unsigned calls = 10;
  SHOW(++calls);
  return x[calls];
}
static void later(int depth, ...);
static void (*indirect)(int, unsigned *) = mix;
static jmp_buf escape;
static void leave(void) { longjmp(escape, 1); }

static atomic_uint flag;
static void raise_flag(void) { atomic_fetch_add(&flag, 1); }

static unsigned jumps(int how) {
  if (setjmp(escape))
    return a[1];
  switch (how) {
  default:
#pragma mdh region
    for (;;) {
      mix(N, a);
      __attribute__((fallthrough));
    case 5:
      mix(N, a);
      if (how == 0)
        return a[1];
      if (how == 1)
        goto outside;
      if (how == 2)
        goto inside;
      if (how == 3)
        leave();
      indirect(N, a);
      later(2, a);
      raise_flag();
    inside:
      mix(N, a);
      SHOW(counted(a));
      break;
    }
  }
outside:
  return a[2] + counted(a);
}

static void later(int depth, ...) {
  va_list more;
  va_start(more, depth);
  unsigned *x = va_arg(more, unsigned *);
  va_end(more);
#pragma mdh region
  do {
    mix(N, x);
    if (depth > 0)
      later(depth - 1, x);
  } while (x[0] % 2 == 2);
}

int main(void) {
  elements();
  odd_lvalues();
  library();
  lifetimes();
  for (int how = 0; how < 6; ++how)
    SHOW(jumps(how));
  return 0;
}
