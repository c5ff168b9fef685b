// The messages that no other test reaches.
// RUN: mdhcc -fsyntax-only -ferror-limit=0 -Xclang -verify %s

static int late(int);
__attribute__((weak)) int replaceable(int x) { return x; }

void constructs(int n, int* a, int* b, int** rows, char* bytes, int (*callback)(int), int pitch) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    __asm__(""); // expected-error {{inline assembly cannot be part of a nest}}
#pragma mdh
  for (int i = 0; i < n; ++i)
    a[i] = callback(i); // expected-error {{cannot be inlined, because it goes through a pointer}}
#pragma mdh
  for (int i = 0; i < n; ++i)
    a[i] = replaceable(i); // expected-error {{cannot be inlined, because it is weak}}
#pragma mdh
  for (int i = 0; i < n; ++i)
    if (a[i])
      goto done; // expected-error {{a nest cannot hold 'goto done'}}
done:
#pragma mdh
  for (int i = 0; i < n; ++i)
    rows[i] = a + i; // expected-error {{cannot assign the pointer 'rows[i]'}}
#pragma mdh
  for (int i = 0; i < n; ++i)
    a[i] = *(int*)(bytes + 3 * i); // expected-error {{may not be aligned to its own size}}
#pragma mdh
  for (int i = 0; i < n; ++i)
    a[i] = late(i); // expected-note {{the nest calls 'late' here}}
#pragma mdh(plus : a[0]) // expected-error {{'plus' is neither a built-in operator nor a function}}
  for (int i = 0; i < n; ++i)
    a[0] += i;
#pragma mdh
  for (int i = 0; i < n; ++i)
    a[i] = ((float*)a)[i] + ((short*)a)[2 * i + 2]; // expected-error {{which has another type}}
#pragma mdh
  for (int i = 0; i < n; ++i) {
    b[i] /= 2;
    b[i] = a[b[i]]; // expected-error {{add the clause 'bounds(a[first:count])'}}
  }
  typedef int Row[pitch];
#pragma mdh
  for (int i = 0; i < n; ++i) // expected-error {{the size of 'Row' is not known in the nest}}
    ((Row*)a)[i][0] = 0;
#pragma mdh
  for (int i = 0; i < n; ++i) { // expected-error {{cannot check before the nest runs whether}}
    b[i] /= 2;
    for (unsigned j = 0; j <= (unsigned)b[i]; ++j)
      a[i * pitch + j] = 0;
  }
#pragma mdh private(b[0 : 1]) // expected-error {{cannot be cut into independent parts}}
  for (int i = (b[0] = 0); i < n; ++i)
    a[i] = b[0] = i;
  register struct { int n; } held = {1}; // expected-error {{a 'register' struct or array cannot be part of a nest}}
#pragma mdh
  for (int i = 0; i < n; ++i) // expected-note {{this nest is affected}}
    a[i] = held.n;
#pragma mdh
  for (int i = b[0]++; i < n; ++i) // expected-error {{the bounds of loop 'i' are not affine}}
    a[i] = 0;
}

void formats(int n, _Float16* h, __bf16* b) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    h[i] *= b[i]; // expected-error {{between _Float16 and __bf16; cast 'b[i]' to float first}}
#pragma mdh
  for (int i = 0; i < n; ++i)
    b[i] += h[i]; // expected-error {{between _Float16 and __bf16; cast 'h[i]' to float first}}
  __bf16 peak = 0;
#pragma mdh(max : peak)
  for (int i = 0; i < n; ++i)
    peak = (float)h[i] > peak ? (float)h[i] : peak; // expected-error {{each update of 'peak' rounds a wider result}}
}

void numbers(int n, float* x, _Float16* h, float _Complex* z, int _Complex* lattice, long double _Complex* wide) {
  _Float16 peak = 0;
  int count = 0;
#pragma mdh(max : peak)
  for (int i = 0; i < n; ++i)
    peak = x[i] > peak ? x[i] : peak; // expected-error {{each update of 'peak' rounds a wider result}}
#pragma mdh(+ : count)
  for (int i = 0; i < n; ++i)
    count += h[i]; // expected-error {{each update of 'count' converts the result to a narrower type}}
  float _Complex total = 0;
#pragma mdh(+ : total)
  for (int i = 0; i < n; ++i)
    total = ~total + z[i]; // expected-error {{may read the value that an earlier one left in 'total'}} expected-note {{read here}}
#pragma mdh
  for (int i = 0; i < n; ++i)
    lattice[i] += 1; // expected-error {{cannot compute with the type '_Complex int'}}
#pragma mdh
  for (int i = 0; i < n; ++i)
    z[i] = wide[i]; // expected-error {{cannot compute with the type '_Complex long double'}}
}

static int declaredLate;
static int late(int i) { return declaredLate + i; } // expected-error {{'declaredLate' cannot be named before the nest}}
