// RUN: mdhcc -fsyntax-only -Xclang -verify %s

#define LOOP for (int i = 0; i < n; ++i) s += x[i]

void unresolved(int n, int *x, int s, float real) {
  { int gone; }
#pragma mdh (+:gone) // expected-error {{the target 'gone' means nothing in this nest (use of undeclared identifier 'gone')}}
  LOOP;
#pragma mdh (+:later) // expected-error {{undeclared identifier 'later'}}
  LOOP;
#pragma mdh (+:x[i][j]) // expected-error {{undeclared identifier 'j'}}
  LOOP;
#pragma mdh (+:s s) // expected-error {{it is not one expression}}
  LOOP;
#pragma mdh (+:s.member) // expected-error {{not a structure or union}}
  LOOP;
#pragma mdh (+:s + 1) // expected-error {{the target 's + 1' is not an lvalue}}
  LOOP;
#pragma mdh (+:s) bounds(x[i:1]) // expected-error {{'i' means nothing before the nest}}
  LOOP;
#pragma mdh (+:s) private(n[0:1]) // expected-error {{'n' must be a pointer or an array}}
  LOOP;
#pragma mdh (+:s) bounds(x[n ? 0 : 1 : real]) // expected-error {{'real' must be an integer}}
  LOOP;
}

int later;
