// A false clause stops the program, even on one thread and with a few iterations, where the kernels get it right.
// RUN: mdhcc %s -o %t
// DEFINE: %{run} = env MDH_VERIFY=1 MDH_THREADS=1
// RUN: %{run} %t 0 && %{run} MDH_DEVICE=cpu %t 0
// RUN: %{run} not %t 1 2>&1 | FileCheck %s --check-prefix=ADD
// RUN: %{run} not %t 2 2>&1 | FileCheck %s --check-prefix=STORE
// RUN: %{run} not %t 3 2>&1 | FileCheck %s --check-prefix=CHAIN
// RUN: %{run} not %t 4 2>&1 | FileCheck %s --check-prefix=PRIVATE
// RUN: %{run} not %t 5 2>&1 | FileCheck %s --check-prefix=BOUNDS
// RUN: %{run} not %t 6 2>&1 | FileCheck %s --check-prefix=SCALAR
// RUN: %{run} MDH_DEVICE=opencl MDH_AS_GPU=1 not %t 1 2>&1 | FileCheck %s --check-prefix=OPENCL
// RUN: clang %{plugin} %s -o %t.plugin %{runtime} && %{run} not %t.plugin 1 2>&1 | FileCheck %s --check-prefix=ADD
#include <stdlib.h>

enum { N = 6 };
static const int distinct[N] = {4, 2, 0, 5, 1, 3}, repeated[N] = {4, 2, 0, 5, 2, 3};

static void add(float* out, const int* perm, const float* x) {
  // ADD: mdh: error: false_clauses.c:[[@LINE+2]]: MDH_VERIFY: two iterations touch out[2], {{.*}} on cpu and 7 after the original loop
  // OPENCL: touch out[2], {{.*}} on opencl:0 and 7 after
#pragma mdh independent
  for (int i = 0; i < N; ++i)
    out[perm[i]] += x[i];
}

// Inside a reduction too, the iterations must not collide.
static int store(int* out, const int* perm, int step) {
  int total = 0;
  // STORE: two iterations touch out[2], {{.*}} and 4 after the original loop
#pragma mdh(+ : total) independent
  for (int i = 0; i < N; ++i)
    total += i, out[perm[i]] = i * step;
  return total;
}

static void chain(int* a, const int* to, const int* from) {
  // CHAIN: two iterations touch a[2],
#pragma mdh independent
  for (int i = 0; i < 2; ++i)
    a[to[i]] = a[from[i]] + 1;
}

// What is carried over is far below any fixed tolerance for a sum.
static float carry(float* out, float* scratch, const float* x, int forgets, int stores) {
  float total = 0;
  // PRIVATE: MDH_VERIFY: out[1] is 2.002{{[0-9]*}} on cpu and 2.003{{[0-9]*}} after the original loop; rounding explains a difference of {{.*}}e-07 at most
  // SCALAR: MDH_VERIFY: total is 21.02{{[0-9]*}} on cpu and 21.05{{[0-9]*}} after
#pragma mdh(+ : total) private(scratch[0 : 1])
  for (int i = 0; i < N; ++i) {
    if (forgets)
      scratch[0] = 0;
    scratch[0] += x[i];
    const float value = x[i] + scratch[0] / 1000;
    if (stores)
      out[i] = value;
    total += stores ? 0 : value;
  }
  scratch[0] = 0;
  return total;
}

static void gather(float* out, const float* x, const int* perm, int count) {
  // BOUNDS: the nest touches x[5], which lies outside the array or its 'bounds' clause
#pragma mdh bounds(x[0 : count])
  for (int i = 0; i < N; ++i)
    out[i] = x[perm[i]];
}

int main(int count, char** words) {
  const int fault = atoi(words[1]);
  float x[N] = {1, 2, 3, 4, 5, 6}, out[N] = {0}, scratch = 0;
  int a[N] = {0};
  add(out, fault == 1 ? repeated : distinct, x);
  store(a, fault == 2 ? repeated : distinct, 1);
  store(a, repeated, 0); // Equal values agree in any order.
  chain(a, distinct, fault == 3 ? distinct + 1 : distinct);
  carry(out, &scratch, x, fault != 4 && fault != 6, fault != 6);
  gather(out, x, distinct, fault == 5 ? N - 1 : N);
}
