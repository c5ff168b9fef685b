// RUN: mdhcc -fsyntax-only -Xclang -verify -Xclang -verify-ignore-unexpected=note %s

void jumps(int n, int* a) {
#pragma mdh
  for (int i = 0; i < n; ++i) {
  again:
    if (--a[i] > 0)
      goto again; // expected-error {{goto again}}
  }
#pragma mdh(, )
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) // expected-error {{'goto' leaves}}
      if (a[i * n + j]++)
        goto next;
  next:;
  }
}

void oldValue(int n, int* a, int* b, const int* p) {
#pragma mdh
  for (int i = 0; i < n; ++i) {
    if (a[i])
      p = b + i; // expected-error {{cannot tell which array 'p' points into}}
    a[i] = p != 0;
  }
}
