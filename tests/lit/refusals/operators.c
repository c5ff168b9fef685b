// RUN: mdhcc -fsyntax-only -ferror-limit=0 -Xclang -verify -Xclang -verify-ignore-unexpected=note %s

typedef struct {
  const int* at;
} Cursor;

int declared(int, int);
static int sum(int a, int b) { return a + b; }
static double wider(double a, double b) { return a + b; }
static Cursor later(Cursor a, Cursor b) { return b.at ? b : a; }
static int calls;
static int counting(int a, int b) { return a + b + calls++; }
static int* table;
static int lookedUp(int a, int b) { return table[a * 4 + b]; }

int operators(int n, const int* x, Cursor cursor) {
  int s = 0;
#pragma mdh(declared : s) // expected-error {{the operator 'declared' has no body in this file}}
  for (int i = 0; i < n; ++i)
    s = declared(s, x[i]);
#pragma mdh(wider : s) // expected-error {{'wider' cannot combine 's'; give it the form 'int wider(int, int)'}}
  for (int i = 0; i < n; ++i)
    s = wider(s, x[i]);
#pragma mdh(later : cursor) // expected-error {{works on 'Cursor', which does not consist of numbers}}
  for (int i = 0; i < n; ++i)
    cursor = later(cursor, (Cursor){x + i});
#pragma mdh(sum : s) // expected-error {{write the update as 's = sum(s, term)'}}
  for (int i = 0; i < n; ++i)
    s += x[i];
#pragma mdh(counting : s) // expected-error {{the operator 'counting' uses 'calls', which the nest changes}}
  for (int i = 0; i < n; ++i)
    s = counting(s, x[i]);
    // expected-error@14 {{add the clause 'bounds(table[first:count])'}}
#pragma mdh(lookedUp : s)
  for (int i = 0; i < n; ++i)
    s = lookedUp(s, x[i]);
#pragma mdh(sum : s)
  for (int i = 0; i < n; ++i) {
    s = sum(s, x[i]);
    s = sum(i, s); // expected-error {{updates 's' with different operators}}
  }
#pragma mdh(sum : s)
  for (int i = 0; i < n; ++i)
    s = sum(s, s); // expected-error {{reads the running value of 's'}}
#pragma mdh(sum : s, )
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      s = sum(s, x[j]); // expected-error {{write 'sum:s' in that loop's slot}}
  return s;
}

int scans(int n, const int* x, int* y, int* z) {
  int s = 0;
#pragma mdh(+ : s)
  for (int i = 0; i < n; ++i) {
    s += x[i]; // expected-error {{or make it a scan with 'scan(+):s'}}
    y[i] = s;
  }
#pragma mdh(scan(+) : s)
  for (int i = 0; i < n; ++i)
    if (s < 100)
      s += x[i]; // expected-error {{an update of 's' depends on its running value}}
#pragma mdh(scan(+) : s)
  for (int i = 0; i < n; ++i) {
    if (x[i] < 0)
      y[i] = 0;
    s += y[i]; // expected-error {{the update of 's' reads 'y' where the same iteration may have written it}}
    z[i] = s;
  }
#pragma mdh(scan(+) : s)
  for (int i = 0; i < n; ++i)
    if (x[i])
      y[s++] = i; // expected-error {{add the clause 'independent'}}
#pragma mdh(scan(+) : s) independent
  for (int i = 0; i < n; ++i) {
    y[s] = i; // expected-error {{'y[s]' is stored even where 's' does not advance}}
    s += x[i] > 0;
  }
#pragma mdh(+ : z[0])
  for (int i = 0; i < n; ++i) {
    z[0] += x[i]; // expected-error {{or make it a scan with 'scan(+):z[0]'}}
    y[i] = z[0];
  }
#pragma mdh(scan(+) : y) independent // expected-error {{a slot cannot combine the pointer 'y'}}
  for (int i = 0; i < n; ++i)
    if (x[i])
      *y++ = i;
#pragma mdh(max : s)
  for (int i = 0; i < n; ++i)
    if (x[i] > x[s])
      s = i; // expected-error {{an earlier one left in 's'}} expected-note {{a search keeps its best value}}
  return s;
}

int scatters(int n, const int* x, int* bins, int* y) {
  int at = 0;
#pragma mdh(+ : bins[x[i]])
  for (int i = 0; i < n; ++i)
    y[i] = bins[x[i]]++; // expected-error {{'bins'}}
#pragma mdh(scan(+) : bins[x[i]])
  for (int i = 0; i < n; ++i)
    if (bins[x[i]] < 255)
      bins[x[i]]++; // expected-error {{depends on its running value}}
#pragma mdh(scan(sum) : bins[x[i]])
  for (int i = 0; i < n; ++i) {
    bins[x[i]] = sum(bins[x[i]], i); // expected-error {{such a scan needs a built-in operator}}
    y[i] = bins[x[i]];
  }
#pragma mdh(min : bins[x[i]])
  for (int i = 0; i < n; ++i)
    if (y[i] < bins[x[i]]) {
      bins[x[i]] = y[i];
      at = i; // expected-error {{'bins[x[i]]' changes within the loops that reduce it, and a variable cannot}}
    }
#pragma mdh(min : bins[x[i]])
  for (int i = 0; i < n; ++i)
    if (i < bins[x[i]]) {
      bins[x[i]] = i; // expected-error {{only plain assignments can follow it}}
      y[x[i]] = n / x[i];
    }
  return at;
}
