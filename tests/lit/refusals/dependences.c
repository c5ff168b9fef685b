// RUN: mdhcc -fsyntax-only -Xclang -verify %s

void recurrence(int* a) {
#pragma mdh
  for (int i = 1; i < 3; ++i)
    // expected-error@+3 {{iterations of loop 'i' depend on each other through 'a'}}
    // expected-note@+2 {{iteration i = 1 writes the element as 'a[i]'}}
    // expected-note@+1 {{then iteration i = 2 reads the element as 'a[i - 1]'}}
    a[i] = a[i - 1] / 2;
}

void reversal(int n, int* a) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    a[i] = a[n - 1 - i]; // expected-error {{depend on each other through 'a'}} expected-note 2 {{the element}}
}

void halfReversalIsLegal(int n, int* a) {
#pragma mdh
  for (int i = 0; i < n / 2; ++i) {
    int held = a[i];
    a[i] = a[n - 1 - i];
    a[n - 1 - i] = held;
  }
}

void eliminationStepIsLegal(int n, int k, double A[n][n]) {
#pragma mdh(, )
  for (int i = k + 1; i < n; ++i)
    for (int j = k + 1; j < n; ++j)
      A[i][j] -= A[i][k] * A[k][j];
}

void rowsTooLong(int* a) {
#pragma mdh(, )
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 9; ++j) // expected-note {{this inner loop can run in parallel}}
      a[8 * i + j] = i; // expected-error {{depend on each other through 'a'}} expected-note 2 {{the element}}
}

void scatter(int n, const int* to, int* a) {
#pragma mdh // expected-note {{the clause goes here, and is taken on trust}}
  for (int i = 0; i < n; ++i)
    a[to[i]] = i; // expected-error {{add the clause 'independent'}} expected-note 2 {{the element}}
}

void carried(int n, int* a) {
  int previous = 0;
#pragma mdh
  for (int i = 0; i < n; ++i) {
    int own = a[i];
    a[i] = previous; // expected-note {{'previous' is read here}}
    previous = own; // expected-error {{may read the value that an earlier one left in 'previous'}}
  }
}

void carriedOnOnePath(int n, int* a) {
  int last = 0;
#pragma mdh
  for (int i = 0; i < n; ++i) {
    if (a[i]) {
      last = i; // expected-error {{an earlier one left in 'last'}}
      a[i] += last;
    }
    a[i] -= last; // expected-note {{'last' is read here}}
  }
}

struct Vector {
  int* data;
};

void examples(int n, int k, struct Vector* v, int* a, int A[n][3]) {
#pragma mdh
  for (int i = 2; i > 0; --i)
    // expected-error@+3 {{through 'v->data'}}
    // expected-note@+2 {{iteration i = 2 reads the element as 'v->data[k + i - 1]'}}
    // expected-note@+1 {{then iteration i = 1 writes}}
    v->data[k + i] = v->data[k + i - 1];
#pragma mdh // expected-note {{the clause goes here}}
  for (int i = 0; i < 2; ++i)
    // expected-error@+3 {{may touch the same element}}
    // expected-note@+2 {{iteration i = 0 writes}}
    // expected-note@+1 {{then iteration i = 1 writes}}
    a[i / 2] = i;
#pragma mdh(, ) // expected-note {{the loops around this one can run in parallel}}
  for (int i = 0; i < 1; ++i)
    for (int j = 1; j < 3; ++j)
      // expected-error@+3 {{iterations of loop 'j'}}
      // expected-note@+2 {{iteration i = 0, j = 1 writes}}
      // expected-note@+1 {{then iteration i = 0, j = 2 reads}}
      A[i][j] = A[i][j - 1] / 2;
}
