// Kernels keep their own flags, and the object's notes stay true.
// REQUIRES: x86_64
// RUN: clang %{plugin} -O0 -masm=intel -fcf-protection -c %s -o %t.o
// RUN: llvm-objdump -d %t.o | FileCheck %s
// RUN: llvm-readelf -n -S %t.o | FileCheck %s --check-prefix=NOTES
// RUN: llvm-readelf -n %t.o | grep feature: | count 1

// CHECK: <mdh_{{.*}}>:
// CHECK-NEXT: endbr64
// CHECK: %ymm
// CHECK: %zmm

// NOTES: .note.GNU-stack PROGBITS {{[0-9a-f ]+$}}
// NOTES: x86 feature: IBT, SHSTK

void scale(int n, float *x) {
#pragma mdh
  for (int i = 0; i < n; ++i) x[i] *= 3;
}
