// No fix-it touches a macro, and none is offered if the directive would still be refused.
// RUN: mdhcc -fsyntax-only -Xclang -verify -Xclang -verify-ignore-unexpected=note %s
// RUN: not mdhcc -fsyntax-only -fdiagnostics-parseable-fixits %s 2>&1 | not grep '^fix-it:'

#define PARALLEL _Pragma("mdh (++)")
#define PRODUCT(target) *:target
#define MINUS -
#define EACH(j) for (int j = 0; j < n; ++j)

int refused(int n, int* a, int A[n][n]) {
  int sum = 0;
  PARALLEL
  for (int i = 0; i < n; ++i)
    sum += a[i]; // expected-error {{write '+:sum'}}
  _Pragma("mdh (*:sum)") // expected-error {{write '+:sum'}}
  for (int i = 0; i < n; ++i)
    sum += a[i];
#pragma mdh (PRODUCT(sum)) // expected-error {{write '+:sum'}}
  for (int i = 0; i < n; ++i)
    sum += a[i];
#pragma mdh (MINUS:sum) // expected-error {{write '+'}}
  for (int i = 0; i < n; ++i)
    sum -= a[i];
#pragma mdh (++)
  for (int i = 1; i < n; ++i) {
    sum += i; // expected-error {{write '+:sum'}}
    a[i] = a[i - 1] / 2;
  }
#pragma mdh
  for (int i = 1; i < n; ++i)
    EACH(j) // expected-note {{this inner loop can run in parallel}}
      A[i][j] = A[i - 1][j]; // expected-error {{depend on each other}}
#pragma mdh
  for (int i = 1; i < n; ++i)
    for (int j = 1; j < n; ++j)
      A[i][j] = A[i - 1][j] / A[i][j - 1]; // expected-error {{depend on each other}}
  return sum;
}
