// RUN: mdhcc -fsyntax-only -ferror-limit=0 -Xclang -verify %s

#define LOOP for (int i = 0; i < n; ++i) s += x[i]
#define TIMES8(e) e e e e e e e e

void malformed(int n, int *x, int s) {
#pragma mdh (+:s // expected-error {{this '(' is never closed; add ')'}}
  LOOP;
#pragma mdh (+:x[0) // expected-error {{expected ']' in the directive, not ')'}}
  LOOP;
#pragma mdh (+:s)) // expected-error {{expected a clause in the directive, not ')'}}
  LOOP;
#pragma mdh (+:({ s; })) // expected-error {{without braces}}
  LOOP;
#pragma mdh (/:s) // expected-error {{'/' is not a combine operator}}
  LOOP;
#pragma mdh (-:s) // expected-error {{write '+', which covers subtraction}}
  LOOP;
#pragma mdh (++:s) // expected-error {{'++' stands alone}}
  LOOP;
#pragma mdh (+:s; ++) // expected-error {{'++' stands alone}}
  LOOP;
#pragma mdh (+:s;) // expected-error {{')' is not a combine operator}}
  LOOP;
#pragma mdh (+) // expected-error {{'+' needs an operator and a target}}
  LOOP;
#pragma mdh (+:) // expected-error {{'+:' needs an operator and a target}}
  LOOP;
#pragma mdh (+:s, n) // expected-error {{'n' needs an operator and a target}}
  LOOP;
#pragma mdh (scan(+ *):s) // expected-error {{expected ')' in the directive, not '*'}}
  LOOP;
#pragma mdh (scan():s) // expected-error {{')' is not a combine operator}}
  LOOP;
#pragma mdh (+:x[TIMES8(TIMES8(TIMES8(+)))1]) // expected-error {{more than 512 tokens}}
  LOOP;
#pragma mdh reduction(+:s) // expected-error {{unknown clause 'reduction'; the clauses are}}
  LOOP;
#pragma mdh bound(x[0:n]) // expected-error {{unknown clause 'bound'; did you mean 'bounds'?}}
  LOOP;
#pragma mdh name(a) (+:s) // expected-error {{expected a clause in the directive, not '('}}
  LOOP;
#pragma mdh name // expected-error {{expected '(' in the directive, not the end of the line}}
  LOOP;
#pragma mdh name("a") // expected-error {{expected an identifier}}
  LOOP;
#pragma mdh name(a) name(b) // expected-error {{already has the clause 'name'}}
  LOOP;
#pragma mdh private(x) // expected-error {{expected an array section in the 'private' clause}}
  LOOP;
#pragma mdh bounds() // expected-error {{expected an array section in the 'bounds' clause}}
  LOOP;
#pragma mdh bounds(x[:n]) // expected-error {{expected an array section}}
  LOOP;
#pragma mdh bounds(x[n ? 1 : 2]) // expected-error {{expected an array section}}
  LOOP;
}
