// RUN: mdhcc -fsyntax-only -Xclang -verify %s

int reductions(int n, int* a, const float* real, const double* wide) {
  int sum = 0;
  short narrow = 0;
  float rounded = 0;
#pragma mdh(++) // expected-note {{this is the slot of loop 'i'}}
  for (int i = 0; i < n; ++i)
    sum += a[i]; // expected-error {{write '+:sum' in that loop's slot}}
#pragma mdh(^ : sum) // expected-error {{the loop updates it with '+'}}
  for (int i = 0; i < n; ++i)
    sum += a[i]; // expected-note {{'sum' is updated here}}
#pragma mdh(+ : n) // expected-error {{the nest never assigns 'n'}}
  for (int i = 0; i < n; ++i)
    a[i] = n;
#pragma mdh(+ : sum)
  for (int i = 0; i < n; ++i)
    sum += real[i]; // expected-error {{converts the result to a narrower type}}
#pragma mdh(max : narrow)
  for (int i = 0; i < n; ++i)
    if (a[i] > narrow)
      narrow = a[i]; // expected-error {{converts the result to a narrower type}}
#pragma mdh(max : rounded)
  for (int i = 0; i < n; ++i)
    if (wide[i] > rounded)
      rounded = wide[i]; // expected-error {{rounds a wider result}}
#pragma mdh
  for (int i = 0; i < n; ++i) {
    sum += a[i];
    sum *= 3; // expected-error {{with different operators}}
  }
#pragma mdh(+ : sum)
  for (int i = 0; i < n; ++i) {
    a[i] = sum; // expected-note {{'sum' is read here}}
    sum += i; // expected-error {{reads the running value of 'sum'}}
  }
  return sum + narrow + (int)rounded;
}

void loops(int n, int* a) {
#pragma mdh(, ) // expected-error {{the directive has 2 slots}}
  for (int i = 0; i < n; ++i)
    a[i] = 0;
#pragma mdh
  for (int i = 1; i < n; i *= 2) // expected-error {{cannot be counted}}
    a[i] = 0;
#pragma mdh
  for (int i = 0; i < n; ++i)
    i += a[i]; // expected-error {{changes its counter 'i'}}
#pragma mdh
  for (int i = 0; i < a[0]; ++i) // expected-error {{changes 'a[0]'}}
    a[i] = 0;
#pragma mdh
  for (int i = 0; i < n; ++i)
    if (a[i]--)
      break; // expected-error {{'break' leaves a loop that has a slot}}
}
