// Verifying leaves alone what the loop leaves alone, in any layout, from several threads, and on every device.
// RUN: clang -w %s -o %t.plain -pthread && %t.plain > %t.expected
// RUN: mdhcc %s -o %t -pthread
// RUN: rm -f %t.trace && env MDH_VERIFY=1 MDH_DEVICE=cpu MDH_TRACE=%t.trace %t | diff %t.expected -
// RUN: FileCheck %s < %t.trace
// RUN: env MDH_VERIFY=1 MDH_DEVICE=seq %t | diff %t.expected -
// RUN: env MDH_VERIFY=1 MDH_DEVICE=opencl MDH_AS_GPU=1 %t | diff %t.expected -
// CHECK-COUNT-5: "fallback":null
// CHECK-NEXT: "fallback":"'{{.*}}' and '{{.*}}' overlap in memory
// CHECK-COUNT-42: "fallback":null
// CHECK-NOT: nests
#include "../nests/Inputs/data.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { N = 40, PAGE = 1 << 16 };
static struct {
  char tag;
  double mass;
  short count;
  float at[2];
} bodies[N];
static int data[N][N], shared[4096], last;

static void members(void) {
  int i, t = -1;
#pragma mdh
  for (i = 0; i < N; ++i) {
    t = data[0][i];
    bodies[i].tag = (char)t, bodies[i].mass = t / 4.0, bodies[i].at[1] += t;
  }
  printf("%d %d\n", i, t);
}

static void triangle(int** rows) {
#pragma mdh(, )
  for (int i = 1; i < N; ++i)
    for (last = 0; last < i; ++last)
      rows[i][last] += i;
}

static void shift(int n, int* to, const int* from) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    to[i] = from[i] + 1;
}

static void mark(int n, int* out, int period, int phase) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    if (i % period == phase)
      out[i] += i + 1;
}

// The threads own alternate elements of one footprint.
static void* markOwn(void* phase) {
  for (int round = 0; round < 20; ++round)
    mark(4096, shared, 2, phase != NULL);
  return NULL;
}

int main(void) {
  fillInts(data[0], N * N, -99, 99);
  memset(bodies, 0, sizeof bodies);
  members();
  int* rows[N] = {NULL};
  for (int i = 1; i < N; ++i)
    rows[i] = data[i * 7 % N];
  triangle(rows);
  for (int i = 1; i < N; ++i)
    rows[i] = data[N - 1 - i];
  triangle(rows);
  shift(N, data[2], data[2]);
  shift(0, NULL, NULL);
  shift(N, data[2] + 1, data[2]);

  int* pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect((char*)pages + PAGE, PAGE, PROT_READ);
  mark(2 * PAGE / sizeof(int), pages, PAGE, 3);
  mark(N, (int*)((char*)pages + PAGE), 2, 2);
  show("pages", pages, 2 * PAGE);

  pthread_t other;
  pthread_create(&other, NULL, markOwn, &other);
  markOwn(NULL);
  pthread_join(other, NULL);
  SHOW(bodies), SHOW(data), SHOW(shared), SHOW(last);
}
