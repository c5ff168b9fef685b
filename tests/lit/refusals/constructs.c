// RUN: mdhcc -fsyntax-only -Xclang -verify %s

int elsewhere(int);
static int wrapper(int x) { return elsewhere(x); }        // expected-error {{'elsewhere' has no body}}
static int endless(int x) { return x ? endless(x - 1) : 0; } // expected-error {{'endless' is recursive}}

#define FOURFOLD(name, inner)                                                                                             \
  static int name(int x) { return inner(x) + inner(x + 1) + inner(x + 2) + inner(x + 3); }
static int f0(int x) { return x; }
FOURFOLD(f1, f0) FOURFOLD(f2, f1) FOURFOLD(f3, f2) FOURFOLD(f4, f3) FOURFOLD(f5, f4) FOURFOLD(f6, f5) FOURFOLD(f7, f6) FOURFOLD(f8, f7)

void constructs(int n, int* a, int* b, volatile int* device, long double* wide, int mode) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    a[i] = wrapper(i); // expected-note {{the nest calls 'wrapper' here}}
#pragma mdh
  for (int i = 0; i < n; ++i)
    a[i] = endless(i); // expected-note {{the nest calls 'endless' here}}
#pragma mdh
  for (int i = 0; i < n; ++i) // expected-error {{exceeds the limit of 100000 operations}}
    a[i] = f8(i);             // expected-note {{the nest calls 'f8' here}}
#pragma mdh
  for (int i = 0; i < n; ++i)
    a[i] = device[i]; // expected-error {{'device[i]' is volatile}}
#pragma mdh
  for (int i = 0; i < n; ++i)
    wide[i] = 0; // expected-error {{the type 'long double'}}
#pragma mdh
  for (int i = 0; i < n; ++i)
    *(i % 2 ? a : b) = 0; // expected-error {{cannot tell which array}}
#pragma mdh
  for (int i = 0; i < n; ++i) {
    static int calls;
    a[i] = calls++; // expected-error {{'calls' is static}}
  }
#pragma mdh
  for (int i = 0; i < n; ++i)
    if (a[i])
      return; // expected-error {{'return' leaves a nest}}
  switch (mode) {
  case 0:
#pragma mdh
    for (int i = 0; i < n; ++i) {
    case 1: // expected-error {{a label that is entered from outside}}
      a[0] = 0;
    }
  }
}
