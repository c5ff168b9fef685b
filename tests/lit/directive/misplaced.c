// RUN: mdhcc -fsyntax-only -fopenmp -Xclang -verify %s

#pragma mdh // expected-error {{directly before a 'for' loop}}
void misplaced(int n, int *x) { // expected-note {{this follows the directive instead}}
#pragma mdh // expected-error {{directly before a 'for' loop}}
  while (n--) x[n] = 0; // expected-note {{this follows}}

#pragma mdh // expected-error {{directly before a 'for' loop}}
  { for (int i = 0; i < n; ++i) x[i] = 0; } // expected-note {{this follows}}

#pragma mdh // expected-note {{the other directive is here}}
#pragma mdh // expected-error {{this loop already has a directive}}
  for (int i = 0; i < n; ++i) x[i] = 0;

#pragma mdh (++) // expected-note {{the other directive is here}}
  for (int i = 0; i < n; ++i)
#pragma mdh // expected-error {{nested inside another nest}}
    for (int j = 0; j < 4; ++j) x[4 * i + j] = 0;

#pragma omp parallel for
#pragma mdh // expected-error {{belongs to an OpenMP directive too}}
  for (int i = 0; i < n; ++i) x[i] = 0;

#pragma mdh name(twice) // expected-note {{the other directive is here}}
  for (int i = 0; i < n; ++i) x[i] = 0;
#pragma mdh name(twice) // expected-error {{another nest in this file has the name 'twice'}}
  for (int i = 0; i < n; ++i) x[i] = 0;

#pragma mdh // expected-error {{directly before a 'for' loop}}
} // expected-note {{this follows}}

#pragma mdh // expected-error {{directly before a 'for' loop}}
