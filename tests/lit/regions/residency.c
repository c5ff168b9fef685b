// An array that the host leaves alone crosses once each way, whatever the host does to its neighbours.
// RUN: mdhcc -O2 --kernel-opt=0 %s -o %t
// RUN: rm -f %t.trace && env MDH_DEVICE=opencl MDH_AS_GPU=1 MDH_TRACE=%t.trace %t | FileCheck %s
// RUN: %{python} %S/Inputs/moved.py %t.trace 400000 405000
// RUN: rm -f %t.trace && env MDH_DEVICE=cuda MDH_TRACE=%t.trace mdh-cuda-emulator %t | FileCheck %s
// RUN: %{python} %S/Inputs/moved.py %t.trace 400000 405000
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 50000, STEPS = 4 };

struct Field {
  int size;
  int *values;
  int log[STEPS];
};

static void advance(struct Field *field) {
#pragma mdh
  for (int i = 0; i < field->size; ++i)
    field->values[i] += i;
}

static void note(struct Field *field, int step) {
  static int calls;
  field->log[step] = ++calls + field->values[N / 2];
}

int main(void) {
  struct Field field = {N, calloc(N, sizeof(int)), {0}};
#pragma mdh region
  for (int step = 0; step < STEPS; ++step) {
    advance(&field);
    note(&field, step);
    char *label = malloc(8);
    strcpy(label, "step");
    printf("%s %d\n", label, field.log[step]);
    free(label);
  }
  note(&field, 0);
  // CHECK: step 25001
  // CHECK: step 100004
  // CHECK: 100005 199996
  printf("%d %d\n", field.log[0], field.values[N - 1]);
  free(field.values);
  return 0;
}
