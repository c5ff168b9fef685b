// The runtime remembers what the guards and `choose` gave for equal sizes. Nothing else of a call may stick.
// RUN: env KERNEL_OPT=0 sh %S/Inputs/compare.sh %s %t | FileCheck %s
// RUN: rm -rf %t.bundle && mdhcc --emit=bundle %s -o %t.bundle
// RUN: FileCheck --check-prefix=HOST %s < %t.bundle/mdh/kernels/host.c
#include "Inputs/data.h"

static int a[64], order[8];

// HOST: scale{{.*}}_argument_roles[] = {{[{](4, 4 \+ MDH_DECIDES|4 \+ MDH_DECIDES, 4),}}
static void scale(int n, int factor, int* to, const int* from) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    to[i] = from[i] * factor % 1000;
}

// Its extent depends on the data.
// HOST-NOT: gather{{.*}}_argument_roles
static void gather(int n, int* to, const int* from) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    to[i] = from[order[i]] + 1;
}

int main(void) {
  fillInts(a, 64, 1, 99);
  // CHECK-COUNT-12: "fallback":null
  for (int round = 0; round < 4; ++round) {
    scale(8, round + 2, a + round, a + 40 - round), SHOW(a);
    scale(8, round + 3, a + round, a + round), SHOW(a);
    gather(8, a + 8, a), SHOW(a);
  }
  // CHECK-COUNT-3: overlap in memory
  scale(8, 2, a + 7, a), SHOW(a);
  scale(9, 2, a + 8, a), SHOW(a);
  order[7] = 8;
  gather(8, a + 8, a), SHOW(a);
}
