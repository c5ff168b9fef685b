// The loop rounds a half at each step, and the kernels only once. That raises no alarm, however far apart they end.
// RUN: mdhcc --kernel-opt=0 %s -o %t
// RUN: env MDH_DEVICE=seq %t | FileCheck %s --check-prefix=LOOP
// RUN: env MDH_DEVICE=cpu MDH_VERIFY=1 %t | FileCheck %s --check-prefix=KERNEL
// LOOP: 1000 0 1
// LOOP-NEXT: 256 1
// KERNEL: 1125 1.49012e-05 1.27637
// KERNEL-NEXT: 1000 1.27344
#include <stdio.h>

int main(void) {
  _Float16 stalled = 1000, tiny = 0, product = 1;
  const _Float16 small = 0x1p-13;
#pragma mdh(+ : stalled; + : tiny; * : product)
  for (int i = 0; i < 1000; ++i) {
    stalled += 0.125f;
    tiny += small * small;
    product *= 1 + 0x1p-12f;
  }
  printf("%g %g %g\n", (double)stalled, (double)tiny, (double)product);
  __bf16 count = 0, growth = 1;
#pragma mdh(+ : count; * : growth)
  for (int i = 0; i < 1000; ++i) {
    count += 1;
    growth *= 1 + 0x1p-12f;
  }
  printf("%g %g\n", (double)count, (double)growth);
}
