// RUN: mdhcc --emit=ir %s | FileCheck %s --check-prefix=FORM
// RUN: env KERNEL_OPT=0 sh %S/Inputs/compare.sh %s %t | FileCheck %s --implicit-check-not='"fallback":"'
// RUN: env MDH_VERIFY=1 MDH_DEVICE=cpu %t.mdh | diff %t.expected -
// CHECK-COUNT-72: "fallback":null
#include "Inputs/data.h"

#include <complex.h>

enum { N = 300 };
static int x[N][N];

typedef struct {
  unsigned scale, shift;
} Affine;
static Affine then(Affine f, Affine g) { return (Affine){g.scale * f.scale, g.scale * f.shift + g.shift}; }
static Affine stepOf(int value) { return (Affine){2 * value + 1, value}; }
static Affine maps[N];
static void append(Affine* all, int value) { *all = then(*all, stepOf(value)); }

static void inOrder(int n) {
  Affine all = {3, 4};
  // FORM: md_hom(f, (then, then))
  // FORM: result {{.*}} by "then" into
  // FORM-NEXT: operator (sofar_scale: u32, sofar_shift: u32) (term_scale: u32, term_shift: u32)
#pragma mdh(then : all, then : all)
  for (int i = n - 1; i >= 0; --i)
    for (int j = 0; j <= i; ++j) {
      all = then(all, stepOf(x[i][j]));
      if (x[j][i] > 50)
        all = then(then(all, stepOf(j)), stepOf(i));
    }
  SHOW(all);

  // FORM: md_hom(f, (then, ++))
#pragma mdh(then : maps[j], ++)
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      maps[j] = then(stepOf(x[i][j]), maps[j]);
  SHOW(maps);

  // Only one hom can keep the order, so the inner loop stays in the scalar function.
  // FORM: md_hom(f, (then))
#pragma mdh(then : all, then : all)
  for (int i = 0; i < n; ++i) {
    append(&all, i);
    for (int j = 0; j < n; ++j)
      append(&all, x[i][j]);
  }
  SHOW(all);

  // FORM: md_hom(f, (++, (then, +)))
#pragma mdh(, then : row; + : sum)
  for (int i = 0; i < n; ++i) {
    Affine row = {1, i};
    int sum = 0;
    for (int j = 0; j < n; ++j) {
      row = then(row, stepOf(x[i][j]));
      sum += x[i][j];
    }
    maps[i] = (Affine){row.shift + sum, row.scale};
  }
  SHOW(maps);
}

// It divides by its operands, so it must never see a value that is no term.
static long lcm(long a, long b) {
  long p = a, q = b;
  do {
    long rest = p % q;
    p = q;
    q = rest;
  } while (q);
  return a / p * b;
}

static long modulus = 1000003;
static long timesModulo(long a, long b) { return a * b % modulus; }

static const unsigned char rotated[3][3] = {{0, 1, 2}, {1, 2, 0}, {2, 0, 1}};
static unsigned char rotate(unsigned char a, unsigned char b) { return rotated[a][b]; }

static void onScalars(int n, long* never) {
  long multiple = 1, product = 1;
  unsigned char turn = 1;
#pragma mdh(lcm : multiple; timesModulo : product; rotate : turn)
  for (int i = 0; i < n * n; ++i) {
    multiple = lcm(multiple, x[i / N][i % N] % 17 + 1);
    product = timesModulo(product, x[i / N][i % N] + 1);
    turn = rotate(turn, i % 7 % 3);
  }
  printf("%ld %ld %d\n", multiple, product, turn);

#pragma mdh(lcm : *never)
  for (int i = 0; i < n; ++i)
    if (x[0][i] > 1000)
      *never = lcm(*never, x[0][i]);
}

static int plus(int a, int b) { return a + b; }
static int visit(int* calls) { return ++*calls * 0; }

static void besideOtherUses(int n) {
  int total = 0, sum = 0;
#pragma mdh(plus : total; + : sum)
  for (int i = 0; i < n; ++i) {
    int calls = 0, one[1] = {x[0][i]};
    one[visit(&calls)] = plus(one[visit(&calls)], i);
    total = plus(total, one[0]);
    sum = plus(sum, calls);
  }
  printf("%d %d\n", total, sum);
}

typedef struct {
  unsigned m[2][2];
} Matrix;
static Matrix times(Matrix a, Matrix b) {
  Matrix c = {0};
  for (int i = 0; i < 2; ++i)
    for (int j = 0; j < 2; ++j)
      for (int k = 0; k < 2; ++k)
        c.m[i][j] += a.m[i][k] * b.m[k][j];
  return c;
}
static Matrix products[N];

static void onArrays(int n) {
#pragma mdh(, times : product)
  for (int i = 0; i < n; ++i) {
    Matrix product = {{{1, i}, {0, 1}}};
    for (int j = 0; j < n; ++j)
      product = times(product, (Matrix){{{x[i][j], 1}, {1, 0}}});
    products[i] = product;
  }
  SHOW(products);
}

typedef struct {
  short length, last;
  char isSorted;
  short first;
} Run;
static Run join(Run a, Run b) {
  if (!a.isSorted || !b.isSorted || a.last > b.first)
    return (Run){a.length + b.length, b.last, 0, a.first};
  return (Run){a.length + b.length, b.last, 1, a.first};
}

static void withBranches(int n, Run* run) {
#pragma mdh(join : *run)
  for (int i = 0; i < n; ++i)
    *run = join(*run, (Run){1, i / 2, 1, i / 2});
  printf("%d %d %d %d\n", run->length, run->first, run->last, run->isSorted);
}

// The members of the running value differ in type.
static void behindRowPointers(int n, Run* run, int** rows) {
#pragma mdh(scan(join) : *run)
  for (int i = 0; i < n; ++i) {
    *run = join(*run, (Run){1, rows[i % 2][i], 1, rows[i % 2][i]});
    maps[i] = (Affine){run->isSorted, run->length};
  }
  SHOW(maps);
}

static void complexProducts(int n) {
  static const double complex units[] = {1, I, -1, -I};
  double complex product = 2 + I;
  // FORM: md_hom({{.*}}, (`*`))
#pragma mdh(* : product)
  for (int i = 0; i < n; ++i)
    product = units[x[1][i] % 4] * product * units[i % 4];
  printf("%g %g\n", creal(product), cimag(product));
#pragma mdh
  for (int i = 0; i < n; ++i)
    product *= units[x[2][i] % 4];
  printf("%g %g\n", creal(product), cimag(product));
}

int main(void) {
  fillInts(&x[0][0], N * N, 0, 99);
  static const int sizes[] = {0, 1, 2, 9, 77, N};
  for (int at = 0; at < 6; ++at) {
    inOrder(sizes[at]);
    onScalars(sizes[at], 0);
    besideOtherUses(sizes[at]);
    onArrays(sizes[at]);
    withBranches(sizes[at], &(Run){1, 0, 1, 0});
    behindRowPointers(sizes[at], &(Run){1, 0, 1, 0}, (int*[]){x[5], x[2]});
    complexProducts(sizes[at]);
  }
}
