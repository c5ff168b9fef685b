// A message names the element as the program does.
// RUN: mdhcc %s -o %t
// RUN: for case in 0 1 2 3 4 5 6 7 8 9; do env MDH_VERIFY=1 not %t $case 2>&1; done | FileCheck %s
// RUN: rm -rf %t.bundle && mdhcc --emit=bundle %s -o %t.bundle && grep -q '"position"' %t.bundle/mdh/kernels/host.c
#include <stdlib.h>

typedef struct {
  char tag;
  struct {
    double mass;
    float position[3];
  };
} Body;
typedef struct {
  int count;
  int* items;
} List;

#define COLLIDE(element) _Pragma("mdh independent") for (int i = 0; i < 2; ++i) element = i + 1

static const int twice[] = {2, 2};
static long cube[3][4][5];
static _Float16 halves[3];
static __bf16 bfloats[3];
static double _Complex waves[3];

static void collide(int which, int n, short (*matrix)[n], Body* bodies, List* list, int** rows, List* lists, int* middle) {
  // CHECK: touch cube[1][2][3], {{.*}} and 2 after
  if (which == 0)
    COLLIDE(cube[1][twice[i]][3]);
  // CHECK: touch matrix[2][5], {{.*}} and 2 after
  if (which == 1)
    COLLIDE(matrix[twice[i]][5]);
  // CHECK: touch bodies[2].position[1], {{.*}} and 2 after
  if (which == 2)
    COLLIDE(bodies[twice[i]].position[1]);
  // CHECK: touch list->items[2], {{.*}} and 2 after
  if (which == 3)
    COLLIDE(list->items[twice[i]]);
  // CHECK: touch rows[2][6], {{.*}} and 2 after
  if (which == 4)
    COLLIDE(rows[twice[i]][6]);
  // CHECK: touch lists[2].items[4], {{.*}} and 2 after
  if (which == 5)
    COLLIDE(lists[twice[i]].items[4]);
  // CHECK: touch middle[-2], {{.*}} and 2 after
  if (which == 6)
    COLLIDE(middle[-twice[i]]);
  // CHECK: touch halves[2], {{.*}} and 2 after
  if (which == 7)
    COLLIDE(halves[twice[i]]);
  // CHECK: touch __imag__ waves[2], {{.*}} and 2 after
  if (which == 8)
    COLLIDE(__imag__ waves[twice[i]]);
  // CHECK: touch bfloats[2], {{.*}} and 2 after
  if (which == 9)
    COLLIDE(bfloats[twice[i]]);
}

int main(int count, char** words) {
  short matrix[3][7];
  Body bodies[3];
  int numbers[8], *rows[3] = {NULL, NULL, numbers};
  List lists[3] = {[2] = {8, numbers}};
  collide(atoi(words[1]), 7, matrix, bodies, &lists[2], rows, lists, numbers + 4);
}
