// RUN: KERNEL_OPT=0 sh %S/Inputs/compare.sh %s %t | FileCheck %s --implicit-check-not='"fallback":"'
// RUN: mdhcc --emit=ir %s | FileCheck %s --check-prefix=IR
// CHECK-COUNT-4: "fallback":null
#include "Inputs/data.h"

enum { N = 20 };
static int A[N * N], B[N * N], C[N * N], y[N];

// IR: md_hom({{.*}}, (++, +, ++))
void scaleAndAdd(int n, int* c, const int* a, const int* b, const int* old) {
#pragma mdh
  for (int i = 0; i < n; ++i) {
    int* row = c + i * n;
    for (int j = 0; j < n; ++j)
      row[j] = 3 * old[i * n + j];
    for (int k = 0; k < n; ++k)
      for (int j = 0; j < n; ++j)
        row[j] += a[i * n + k] * b[k * n + j];
  }
}

// The variables cross from one loop to the next.
// IR: md_hom({{.*}}, (+, ++))
int twoDirections(int n) {
  int i, j, dot, total = 0;
#pragma mdh
  for (i = 0; i < n; ++i) {
    int largest = 0;
    const int old = C[i];
    C[i] = dot = 0;
    for (j = 0; j < n; ++j) {
      dot += A[i * n + j] * B[j];
      largest = A[i * n + j] > largest ? A[i * n + j] : largest;
    }
    for (j = 0; j < n; ++j)
      y[j] += A[i * n + j] * dot + largest - old;
    total += dot;
  }
  return total + i + j;
}

// The loop that the target follows lies below the last slot.
// IR: md_hom({{.*}}, (+, ++))
void columns(int n) {
#pragma mdh(+ : y[j])
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      y[j] += A[i * n + j];
}

int main(void) {
  fillInts(A, N * N, -9, 9);
  fillInts(B, N * N, -9, 9);
  scaleAndAdd(N, C, A, B, A);
  scaleAndAdd(N, C, A, B, C);
  printf("%d\n", twoDirections(N));
  columns(N);
  SHOW(C);
  SHOW(y);
}
