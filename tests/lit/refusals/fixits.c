// The fix-its, those on notes too, give a file that compiles; also where lines end in CRLF.
// DEFINE: %{fix} = %{python} %S/Inputs/apply_fixits.py
// RUN: not mdhcc -fsyntax-only -ferror-limit=0 -fdiagnostics-parseable-fixits %s 2>&1 | %{fix} %s > %t.c
// RUN: grep -v '^ *//' %t.c | FileCheck %s --strict-whitespace --match-full-lines
// RUN: mdhcc -fsyntax-only %t.c
// RUN: sed 's/$/\r/' %s > %t.crlf.c
// RUN: not mdhcc -fsyntax-only -ferror-limit=0 -fdiagnostics-parseable-fixits %t.crlf.c 2>&1 | %{fix} %t.crlf.c > %t.fixed
// RUN: sed 's/$/\r/' %t.c | diff - %t.fixed

#define LD 100
#define AT(i, j) C[(i) * LD + (j)]
static void add(int* to, int term) { *to += term; }

int slots(int n, const int* x, int* C) {
  int sum = 0, größte = 0;
  // CHECK:#pragma mdh(+:sum)
#pragma mdh(++)
  for (int i = 0; i < n; ++i)
    sum -= x[i];
  // CHECK:#pragma mdh (+:sum; max:größte, +:sum) name(both)
#pragma mdh (, ) name(both)
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j)
      sum += x[j];
    if (x[i] > größte)
      größte = x[i];
  }
  // CHECK:#pragma mdh ( ,, +:AT(i, j))
#pragma mdh ( ,, )
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < LD; ++j)
      for (int k = 0; k < n; ++k)
        AT(i, j) += x[k];
  // CHECK:#pragma mdh ( , ^:C[i + LD] ) // The wrong operator.
#pragma mdh ( , * : C[i + LD] ) // The wrong operator.
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      C[i + LD] ^= x[j];
  // CHECK:#pragma mdh(, +:C[i]) // The wrong target.
#pragma mdh(, +:C[j]) // The wrong target.
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      C[i] += x[j];
  // CHECK:#pragma mdh(+:sum) // Through a pointer.
#pragma mdh() // Through a pointer.
  for (int i = 0; i < n; ++i)
    add(&sum, x[i]);
  // CHECK:#pragma mdh(, +:C[i]) // Through another.
#pragma mdh(, ) // Through another.
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      add(&C[i], x[j]);
  // CHECK:#pragma mdh(++) // Too many.
#pragma mdh(++, ++, ++) // Too many.
  for (int i = 0; i < n; ++i)
    C[i] = 0;
  return sum + größte;
}

void loops(int n, const int* to, float A[n][n], float* x, float* y) {
  // CHECK:  #pragma mdh (++) // Rows are free.
  #pragma mdh (++, ++) // Rows are free.
  for (int i = 0; i < n; ++i)
    for (int j = 1; j < n; ++j)
      A[i][j] = A[i][j - 1] / 2;
  // CHECK:  for (int t = 1; t < n; ++t)
  // CHECK-NEXT:    #pragma mdh (, +:A[t][i]) name(step)
  // CHECK-NEXT:    for (int i = 0; i < n; ++i)
  #pragma mdh (,, +:A[t][i]) name(step)
  for (int t = 1; t < n; ++t)
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < n; ++j)
        A[t][i] += A[t - 1][j];
  // CHECK:  for (int sweep = 0; sweep < 9; ++sweep) {
  // CHECK-NEXT:#pragma mdh
  // CHECK-NEXT:    for (int i = 1; i < n; ++i) y[i] = x[i - 1];
  // CHECK-NEXT:    for (int i = 1; i < n; ++i) y[i] /= y[i - 1];
  // CHECK-NEXT:    if (n > 2) {{$}}
  // CHECK-NEXT:#pragma mdh
  // CHECK-NEXT:for (int i = 1; i < n; ++i) x[i] = y[i - 1];
#pragma mdh
  for (int sweep = 0; sweep < 9; ++sweep) {
    for (int i = 1; i < n; ++i) y[i] = x[i - 1];
    for (int i = 1; i < n; ++i) y[i] /= y[i - 1];
    if (n > 2) for (int i = 1; i < n; ++i) x[i] = y[i - 1];
  }
  // CHECK:#pragma mdh independent // A permutation.
#pragma mdh // A permutation.
  for (int i = 0; i < n; ++i)
    y[to[i]] = x[i];
}
