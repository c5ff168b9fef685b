// RUN: mdhcc -fsyntax-only -Xclang -verify %s

void rows(int n, float*** cube, int** A, int* next) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    cube[i][0][0] = 0; // expected-error {{use at most one level of row pointers}}
#pragma mdh
  for (int i = 1; i < n; ++i)
    A[i][0] = A[i - 1][0]; // expected-error {{depend on each other through 'A'}} expected-note 2 {{the element}}
#pragma mdh
  for (int i = 0; i < n; ++i) {
    next[i] /= 2;
    A[i][next[i]] = 0; // expected-error {{depend on what the nest computes}}
  }
}

void sections(int n, int* t, int* a) {
#pragma mdh private(t[0 : n], t[n : n]) // expected-error {{'t' has two private sections}}
  for (int i = 0; i < n; ++i)
    t[0] = i;
#pragma mdh private(t[0 : a[0]]) // expected-error {{depends on memory that the nest writes}}
  for (int i = 0; i < n; ++i)
    a[i] = t[0] = i;
}

int followers(int n, const int* x, const int* labels) {
  int peak = 0, where = 0;
#pragma mdh(max : peak)
  for (int i = 0; i < n; ++i) {
    if (x[i] > peak)
      peak = x[i], where = i; // expected-error {{what is assigned beside 'peak' cannot follow it}}
    if (labels[i])
      where = 0;
  }
  return where;
}
