// -Rmdh names what forces a full write-back, and nothing else. The copies compile, and keep the user's lines.
// RUN: mdhcc -Rmdh -fopenmp -fsyntax-only -Wno-deprecated-non-prototype %s 2>&1 | grep 'remark:' | grep -v 'remark: nest' | FileCheck %s --implicit-check-not=remark
// RUN: mdhcc -fopenmp -g -Wall -Werror -Wno-deprecated-non-prototype --kernel-opt=0 -S -emit-llvm %s -o - | FileCheck %s --check-prefix=CODE
#include <alloca.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void elsewhere(float *x);
__attribute__((weak)) void replaceable(float *x) { x[0] = 1; }
static float square(float x) { return x * x; }
static __attribute__((noinline)) float first(x) float *x; { return x[0]; }
static void scratch(int n) { memset(alloca(n), 0, n); }
static void release(float **block) { free(*block); }

// CODE-LABEL: define {{.*}} @steps(
// CODE: call ptr @mdh1_region()
// CODE: call i32 @mdh1_begin_in({{.*}} !dbg ![[NEST:[0-9]+]]
// CODE: call float @square(
// CODE: @__mdh_copy_of_first
// CODE: call void @mdh1_wait(
// CODE: @__kmpc_fork_call
// CODE: define internal float @__mdh_copy_of_first(
// CODE: call void @mdh1_touch(
void steps(int n, float *x) {
  // CHECK: remarks.c:[[#@LINE+1]]:1: remark: region: covers 1 nest
#pragma mdh region
  for (int step = 0; step < n; ++step) {
    // CODE: ![[NEST]] = !DILocation(line: [[#@LINE+2]],
#pragma mdh
    for (int i = 0; i < n; ++i) x[i] += 1;
    x[1] = square(sqrtf(x[2]));
    x[2] = first(x);
    printf("%f %ld\n", x[0], (long)clock());
    if (x[0] < 0)
      abort();
    // CHECK: remarks.c:[[#@LINE+1]]:5: remark: full write-back: 'elsewhere' has no visible body
    elsewhere(x);
    // CHECK: remarks.c:[[#@LINE+1]]:5: remark: full write-back: 'replaceable' may be replaced by another definition
    replaceable(x);
    // CHECK: remarks.c:[[#@LINE+1]]:5: remark: full write-back: this assembly may touch any memory
    __asm__ volatile("" ::: "memory");
    // CHECK: remarks.c:[[#@LINE+1]]:1: remark: full write-back: this OpenMP directive may touch any memory
#pragma omp parallel for default(none) shared(x, n) schedule(static, 4)
    for (int i = 0; i < n; ++i) x[i] *= 2;
    {
      // CHECK: remarks.c:[[#@LINE+1]]:14: remark: full write-back: the cleanup function of 'owned' may touch any memory
      float *owned __attribute__((cleanup(release))) = malloc(4);
    }
    // CHECK: remarks.c:[[#@LINE+2]]:13: remark: full write-back: the region cannot follow the life of this object without a name
    if (n > 1) {
      first((float[]){1, 2});
    }
    if (n > 2) {
      goto passed;
      // CHECK: remarks.c:[[#@LINE+1]]:13: remark: full write-back: a jump passes the declaration of 'late'
      float late[2];
    passed:
      x[0] = late[0] = 1;
    }
#pragma unroll 2
    for (int i = 0; i < 2; ++i) scratch(n);
  }
  // CHECK: remarks.c:[[#@LINE+1]]:1: remark: region: covers no nest of this file, and has no effect
#pragma mdh region
  { x[0] = 0; }
}

void indirect(int n, float **rows, const int *at, const float *x, float *y) {
#pragma mdh region
  {
#pragma mdh
    for (int i = 0; i < n; ++i) y[i] = rows[i][0];
#pragma mdh
    for (int i = 0; i < n; ++i) y[i] = x[at[i]];
  }
}
// CHECK-DAG: remarks.c:[[#@LINE-8]]:1: remark: region: covers 2 nests
// CHECK-DAG: remarks.c:15:{{[0-9]+}}: remark: full write-back: the region cannot follow the life of memory from 'alloca'
// CHECK-DAG: remarks.c:[[#@LINE-7]]:5: remark: full write-back, unless the rows of 'rows' are evenly spaced
// CHECK-DAG: remarks.c:[[#@LINE-6]]:5: remark: the host reads 'at' before each call
