// Mean and variance in one pass, by Welford's update in the form of Chan, Golub and LeVeque, which merges any two
// samples. Merging two empty ones would divide by zero, but an operator only ever sees real terms.
//
//   mdhcc -O2 welford.c -o welford -lm && ./welford
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  double count, mean;
  double squares; // Of the distances from the mean.
} Moments;

static Moments merge(Moments a, Moments b) {
  double count = a.count + b.count;
  double distance = b.mean - a.mean;
  double share = b.count / count;
  return (Moments){count, a.mean + distance * share, a.squares + b.squares + distance * distance * a.count * share};
}

static Moments momentsOf(int n, const double* x) {
  Moments all = {0, 0, 0};
#pragma mdh ( merge:all )
  for (int i = 0; i < n; ++i)
    all = merge(all, (Moments){1, x[i], 0});
  return all;
}

// The textbook formula takes the difference of two large sums, and loses all digits.
static double naiveVariance(int n, const double* x) {
  double sum = 0;
  double squares = 0;
#pragma mdh ( +:sum; +:squares )
  for (int i = 0; i < n; ++i) {
    sum += x[i];
    squares += x[i] * x[i];
  }
  return (squares - sum * sum / n) / n;
}

enum { N = 2000000 };
static double x[N];

int main(void) {
  for (int i = 0; i < N; ++i)
    x[i] = 1e9 + drand48();

  Moments all = momentsOf(N, x);

  double variance = all.squares / all.count;
  printf("Numbers between 1e9 and 1e9 + 1 have the variance 1/12 = %.4f.\n", 1.0 / 12);
  printf("  Welford        %10.4f\n", variance);
  printf("  sum of squares %10.4f\n", naiveVariance(N, x));
  return !(fabs(variance - 1.0 / 12) < 1e-3);
}
