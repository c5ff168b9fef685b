// nests NAME...: runs the named cases, and prints a hash of each result. All arithmetic is exact.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile int unknown = 0;

static int *filled(long count) {
  static unsigned state = 1;
  static int *volatile kept[64], arrays; // So a leak checker names only the runtime's leaks.
  int *array = kept[arrays++] = malloc(count * sizeof *array);
  for (long i = 0; i < count; ++i) array[i] = (int)((state = state * 1664525 + 1013904223) >> 24) - 128;
  return array;
}

static void show(const char *name, const int *array, long count) {
  unsigned hash = 0;
  for (long i = 0; i < count; ++i) hash = hash * 31 + array[i];
  printf("%s %u\n", name, hash);
}

// 3 * 65536 bytes.
static void gemm(void) {
  const int n = 128 + unknown;
  int *A = filled(n * n), *B = filled(n * n), *C = filled(n * n);
#pragma mdh ( , , +:C[i * n + j] )
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      for (int k = 0; k < n; ++k) C[i * n + j] += A[i * n + k] * B[k * n + j];
  show("gemm", C, n * n);
}

// The same, with constant sizes and results that cannot be finished in parts.
static void relu(void) {
  enum { N = 128 };
  int *A = filled(N * N), *B = filled(N * N), *C = filled(N * N);
#pragma mdh ( , , +:sum )
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j) {
      int sum = 0;
      for (int k = 0; k < N; ++k) sum += A[i * N + k] * B[k * N + j];
      C[i * N + j] = sum > 0 ? sum : 0;
    }
  show("relu", C, N * N);
}

// 2 * 98304 bytes, in rows of 512.
static void step(int rows, int n, const int *now, int *next) {
#pragma mdh ( , )
  for (int i = 0; i < rows; ++i)
    for (int j = 0; j < n; ++j)
      next[i * n + j] = (now[(i > 0 ? i - 1 : 0) * n + j] + now[(i < rows - 1 ? i + 1 : i) * n + j]) % 1000 + i;
}

static void stencil(void) {
  int *now = filled(192 * 128), *next = filled(192 * 128);
  step(192 + unknown, 128 + unknown, now, next);
  show("stencil", next, 192 * 128);
}

static void steps(void) {
  int *now = filled(192 * 128), *next = filled(192 * 128);
#pragma mdh region
  for (int t = 0; t < 6; ++t) {
    step(192 + unknown, 128 + unknown, now, next);
    int *old = now;
    now = next;
    next = old;
    if (t == 4) now[190 * 128] += now[100 * 128];
  }
  show("steps", now, 192 * 128);
}

static void torus(void) {
  const int rows = 192 + unknown, n = 128 + unknown;
  int *now = filled(rows * n), *next = filled(rows * n);
#pragma mdh ( , )
  for (int i = 0; i < rows; ++i)
    for (int j = 0; j < n; ++j)
      next[i * n + j] = now[(i + rows - 1) % rows * n + (j + 1) % n] - now[(i == rows - 1 ? 0 : i + 1) * n + j];
  show("torus", next, rows * n);
}

// 2 * 98304 bytes.
static void scan(void) {
  const int n = 24576 + unknown;
  int *x = filled(n), *y = filled(n), total = 7, peak = -999, where = -1;
#pragma mdh ( scan(+):total; max:peak )
  for (int i = 0; i < n; ++i) {
    y[i] = total += x[i];
    if (x[i] > peak) peak = x[i], where = i;
  }
  show("scan", y, n);
  printf("%d %d %d\n", total, peak, where);
}

typedef struct { unsigned factor, offset; } Affine;
static Affine then(Affine f, Affine g) { return (Affine){f.factor * g.factor, f.offset * g.factor + g.offset}; }

static void ordered(void) {
  const int n = 49152 + unknown;
  int *x = filled(n);
  Affine all = {3, 1};
#pragma mdh ( then:all )
  for (int i = 0; i < n; ++i) all = then(all, (Affine){x[i] | 1, i});
  printf("ordered %u %u\n", all.factor, all.offset);
}

// Two homs, with a temporary between them.
static void boxes(void) {
  const int n = 200 + unknown;
  int *A = filled(n * n), *out = filled(n), total = 0;
#pragma mdh ( scan(+):total, +:row )
  for (int i = 0; i < n; ++i) {
    int row = 0;
    for (int j = 0; j < n; ++j) row += A[i * n + j];
    out[i] = total += row;
  }
  show("boxes", out, n);
}

static void histogram(void) {
  const int n = 50000 + unknown;
  int *x = filled(n), counts[256] = {5};
#pragma mdh ( +:counts[x[i] & 255] )
  for (int i = 0; i < n; ++i) counts[x[i] & 255]++;
  show("histogram", counts, 256);
}

static void permute(void) {
  const int n = 30000 + unknown;
  int *x = filled(n), *y = filled(n), *place = filled(n);
  for (int i = 0; i < n; ++i) place[i] = i * 7 % n;
#pragma mdh independent
  for (int i = 0; i < n; ++i) y[place[i]] = x[i];
  show("permute", y, n);
}

int main(int count, char **names) {
#define CASE(name) if (strcmp(names[at], #name) == 0) name();
  for (int at = 1; at < count; ++at) {
    CASE(gemm) CASE(relu) CASE(stencil) CASE(steps) CASE(scan) CASE(ordered) CASE(boxes) CASE(histogram) CASE(permute)
    CASE(torus)
  }
}
