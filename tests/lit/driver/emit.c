// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: mdhcc --emit=ir -Werror -c -O2 %s -lm | FileCheck %s
// RUN: mdhcc --emit=ir %s -o 'a b;$c.txt' | count 0
// RUN: FileCheck %s < 'a b;$c.txt'
// RUN: ls | count 1
// CHECK: md_hom(*, (++, +))

// An error leaves no output, not even an older one.
// RUN: not mdhcc --emit=ir -DBROKEN %s -o 'a b;$c.txt'
// RUN: ls | count 0
// RUN: not mdhcc --emit=ir %s -o missing/out 2>&1 | grep "unable to open output file 'missing/out'"

// RUN: mdhcc --emit=schedule %s | grep matvec
// RUN: mdhcc --emit=opencl %s | grep kernel
// RUN: mdhcc --emit=cuda %s | grep __global__
// RUN: mdhcc --emit=cuda --atf-directives %s | grep "#atf::tp name"
// RUN: mdhcc --emit=cpu %s | grep matvec

// RUN: not mdhcc --mlir-form=generic -c %s 2>&1 | grep "error: '--mlir-form' needs '--emit=mlir'"
// RUN: not mdhcc --emit=mlir --mlir-form=plain %s 2>&1 | grep "names no form; choose one of named, generic"
// RUN: not mdhcc --emit=irr %s 2>&1 | grep "names no kind of output; choose one of ir, schedule, opencl, cpu"
// RUN: not mdhcc --emit=cpu --atf-directives %s 2>&1 | grep "needs '--emit=opencl' or '--emit=cuda'"
// RUN: not mdhcc --emit=ir 2>&1 | grep "needs a C file"
// RUN: not mdhcc --emit=ir -E %s 2>&1 | grep "different outputs"
// RUN: not mdhcc --emit=ir %s %s -o out 2>&1 | grep "takes one C file"
// RUN: ls | count 0
// RUN: cp %s copy.c && not mdhcc --emit=ir copy.c -o ./copy.c 2>&1 | grep "is the input file"
// RUN: cmp %s copy.c

// RUN: mdhcc -Rmdh -Werror -fsyntax-only %s 2>&1 | FileCheck %s --check-prefix=REMARK --implicit-check-not=remark:
// RUN: clang %{plugin} -fplugin-arg-mdh-remarks -fsyntax-only %s 2>&1 | FileCheck %s --check-prefix=REMARK
void matvec(int n, const float (*A)[n], const float *x, float *y) {
// REMARK: emit.c:[[@LINE+2]]:1: remark: nest 'matvec_[[@LINE+2]]': md_hom(*, (++, +)), contraction;
// REMARK-SAME: guards: {{.*}}'{{[Axy]}}' overlaps '{{[Axy]}}'{{.*}}; schedule: {{.+}}
#pragma mdh (, +:y[i])
  for (int i = 0; i < n; ++i)
    for (int k = 0; k < n; ++k) y[i] += A[i][k] * x[k];
#ifdef BROKEN
#pragma mdh
#endif
}
