// RUN: sh %S/Inputs/compare.sh %s %t -D_DEFAULT_SOURCE | FileCheck %s
// RUN: env MDH_DEVICE=opencl MDH_AS_GPU=1 %t.mdh | diff %t.expected -
// RUN: mdhcc -D_DEFAULT_SOURCE --emit=ir %s | FileCheck %s --check-prefix=IR
#include "Inputs/data.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { N = 21 };

// Each row ends at an unreadable page. With `grows`, row i has i + 1 elements.
static int** fencedRows(int grows, int isShuffled) {
  const long page = sysconf(_SC_PAGESIZE);
  char* memory = mmap(NULL, 2 * N * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int** rows = malloc(N * sizeof *rows);
  for (int i = 0; i < N; ++i) {
    char* start = memory + 2 * page * (isShuffled ? i * 5 % N : i);
    const int length = grows ? i + 1 : N;
    mprotect(start, page, PROT_READ | PROT_WRITE);
    rows[i] = (int*)(start + page) - length;
    fillInts(rows[i], length, 0, N - 1);
  }
  return rows;
}

static void showRows(int** rows, int grows) {
  for (int i = 0; i < N; ++i)
    show("row", rows[i], (grows ? i + 1 : N) * sizeof(int));
}

// IR: rows C pitch C_stride by 4
// IR: survey {
// IR: touch(C'2[i, 0],
// IR: md_hom(*, (++, ++, +))
static void multiply(int n, int** A, int** B, int** C) {
#pragma mdh(, , + : C[i][j])
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      for (int k = 0; k < n; ++k)
        C[i][j] += A[i][k] * B[k][j];
}

typedef struct {
  int count;
  int** rows;
} Matrix;

static void lowerTriangle(const Matrix* m, int** other) {
#pragma mdh
  for (int i = 0; i < m->count; ++i) {
    int* row = m->rows[i];
    for (int j = 0; j <= i; ++j)
      if (row[j] % 3 == 0)
        row[j] += other[j][other[i][j]];
  }
}

typedef struct {
  int length;
  const int* items;
} List;

static void walk(int n, const List* lists, int* sums) {
#pragma mdh
  for (int i = 0; i < n; ++i) {
    if (!lists[i].items)
      continue;
    const int* item = lists[i].items;
    for (int left = lists[i].length; left > 0 && *item != 7; --left)
      sums[i] += *item++;
  }
}

static void increment(int n, int** from, int** to) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      to[i][j] = from[i][j] + 1;
}

static void addVector(int n, int** rows, const int* vector) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      rows[i][j] += vector[j];
}

static void clearMarked(int n, int** rows, const char* marks) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      if (marks[j])
        rows[i][j] = 0;
}

int main(void) {
  int **even = fencedRows(0, 0), **A = fencedRows(0, 1), **C = fencedRows(0, 1), **L = fencedRows(1, 1);
  // CHECK-COUNT-9: "fallback":null
  multiply(N, A, even, C);
  multiply(N, A, A, even);
  multiply(0, NULL, NULL, NULL);
  lowerTriangle(&(Matrix){N, L}, A);
  List lists[N];
  int sums[N] = {0};
  for (int i = 0; i < N; ++i)
    lists[i] = (List){i + 1, i % 4 ? L[i] : NULL};
  walk(N, lists, sums);
  increment(N, C, C);
  int* same[N];
  for (int i = 0; i < N; ++i)
    same[i] = A[0];
  increment(N, same, even);
  addVector(N, C, sums);
  clearMarked(N, A, (char[N]){1, 0, 1});

  // CHECK-NEXT: "fallback":"rows behind pointers overlap or repeat
  increment(N, even, same);
  // CHECK-NEXT: "fallback":"a row behind a pointer overlaps other data
  addVector(N, C, C[3]);
  // CHECK-NEXT: "fallback":"rows behind pointers overlap or repeat
  A[4] = A[9];
  increment(N, even, A);
  // CHECK-NEXT: "fallback":"rows behind pointers overlap or repeat
  A[4] = C[5];
  increment(N, A, C);
  // CHECK-NEXT: "fallback":"{{.*}} overlap in memory
  increment(N - 1, even, even + 1);
  showRows(even, 0), showRows(A, 0), showRows(C, 0), showRows(L, 1);
  SHOW(sums);
}
