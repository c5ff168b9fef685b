// A function's copy with hooks means what the function does.
// RUN: gcc -w %s -o %t.plain && %t.plain > %t.expected
// RUN: mdhcc -fopenmp -Wno-unknown-pragmas --kernel-opt=0 -c %s -o %t.o
// RUN: mdhcc -w --kernel-opt=0 %s -o %t
// RUN: env MDH_DEVICE=cuda mdh-cuda-emulator %t | diff %t.expected -
// RUN: mdhcc -w -Rmdh -fsyntax-only %s 2>&1 | grep 'remark: full' | FileCheck %s
#include <stdio.h>

static int a[100];

static int through_constant_pointer(void) {
  static int scratch[100];
  int *const p = scratch;
  for (int i = 0; i < 100; ++i) p[i] = a[i];
  return scratch[7];
}

static int with_static_size(int set) {
  static int width = 1;
  width = set > 0 ? set : width;
  int (*rows)[width] = (void *)a;
  return rows[3][4];
}

static const int *sentinel(void) {
  static const int none = 0;
  return a[0] < 0 ? a : &none;
}

static long in_clause(void) {
  static long sum;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 100; ++i) sum += a[i];
  return sum;
}

// CHECK-DAG: 'contracted' would mean something else at the end of the file
#pragma STDC FP_CONTRACT OFF
static double contracted(void) { return a[3] * 0.5 + 1; }
#pragma STDC FP_CONTRACT ON

#pragma pack(push, 1)
static int packed(void) {
  struct { char tag; int value; } one = {0, a[2]};
  return sizeof one + one.value;
}
#pragma pack(pop)

static int shadowed(void) {
  typedef struct node Node;
  struct node { int v, w; };
  const Node node = {a[1], a[2]};
  return sizeof node + node.w;
}
struct node { char w; double v; };

static const char *who(void) { return a[1] > 0 ? __builtin_FUNCTION() : ""; }

// CHECK-DAG: this initialiser with a range may touch any memory
static int ranged(void) {
  const int four[4] = {[0 ... 3] = a[1]};
  return four[2];
}

static void advance(void) {
#pragma mdh
  for (int i = 0; i < 100; ++i) a[i] += i + 1;
}

int main(void) {
  const int *const none = sentinel();
  with_static_size(10);
  FILE *const stream = fmemopen(a, sizeof a, "r");
  const double limit = 2.5;
#pragma mdh region
  {
#define SHOW(format, value) advance(), printf(format "\n", value)
    SHOW("%d", through_constant_pointer());
    SHOW("%d", with_static_size(0));
    SHOW("%d", sentinel() == none);
    SHOW("%ld", in_clause());
    SHOW("%g", contracted());
    SHOW("%d", packed());
    SHOW("%d", shadowed());
    SHOW("%s", who());
    SHOW("%d", ranged());
    SHOW("%d", fgetc(stream));
    advance();
    __typeof__(char[a[0] + 1]) sized;
    SHOW("%zu", sizeof sized);
    int last = 0;
    advance();
    for (int i = 0; i < limit; ++i) last = a[i + 40];
    printf("%d\n", last);
  }
}
