// RUN: mdhcc --emit=ir %s | FileCheck %s --check-prefix=FORM
// RUN: sh %S/Inputs/compare.sh %s %t | FileCheck %s --implicit-check-not='"fallback":"'
// CHECK-COUNT-90: "fallback":null
#include "Inputs/data.h"

#include <limits.h>
#include <math.h>

enum { N = 300 };
static int x[N][N], nearest[N];
static float real[N * N];

static void search(int n, int start) {
  float peak = start;
  long where = -1;
  int sum = 0;
#pragma mdh(+ : sum; max : peak)
  for (int i = 0; i < n * n; ++i) {
    sum += i % 3;
    if (real[i] > peak) {
      peak = real[i];
      where = i;
    }
  }
  printf("%d %g %ld\n", sum, peak, where);

  int least = start, row = -1, column = -1;
#pragma mdh(min : least, min : least)
  for (int i = n - 1; i >= 0; --i)
    for (int j = 0; j < i; ++j)
      if (j % 2 && x[i][j] <= least) {
        row = i;
        least = x[i][j];
        column = j + least;
      }
  printf("%d %d %d\n", least, row, column);

  least = start;
#pragma mdh(min : least)
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      if (x[i][j] < least)
        least = x[i][j], column = j;
  printf("%d %d\n", least, column);

#pragma mdh(, min : best)
  for (int i = 0; i < n; ++i) {
    int best = INT_MAX, at = -1;
    for (int j = 0; j < n; ++j)
      if (x[i][j] < best && x[0][j] % 3 != 0)
        best = x[i][j], at = j;
    nearest[i] = at;
  }
  SHOW(nearest);
}

typedef struct {
  float x, y;
  int id;
} Point;
static Point points[N], closest[N];
static int labels[N], lowest[N], changed;

// FORM-LABEL: nest {{.*}}inElements
// FORM: md_hom({{.*}}(++, min
// FORM: md_hom({{.*}}(min, ++
static void inElements(int n, const int* label, int* best, int* at, int* none) {
#pragma mdh(, min : best[i])
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      if (x[i][j] < best[i]) {
        at[i] = label[j] / (j + 1);
        best[i] = x[i][j];
        changed = i;
      }
  SHOW(nearest), SHOW(lowest), SHOW(changed);
#pragma mdh(min : best[j], )
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      if (x[i][j] - 3 <= best[j]) {
        best[j] = x[i][j] - 3;
        at[j] = i;
        if (none)
          none[j] = i;
      }
  SHOW(nearest), SHOW(lowest);
}

// FORM-LABEL: nest {{.*}}inStructs
// FORM: md_hom({{.*}}(++, min
static void inStructs(int n) {
#pragma mdh(, min : least)
  for (int i = 0; i < n; ++i) {
    float least = 1e5f;
    Point winner = {0, 0, -1};
    for (int j = 0; j < i; ++j) {
      const Point p = points[j];
      float distance = fabsf(p.x - points[i].x) + fabsf(p.y - points[i].y);
      if (distance < least)
        least = distance, winner = p;
    }
    closest[i] = winner;
  }
  SHOW(closest);
}

static void tiesWithinOneIteration(int n, int start) {
  int peak = start, row = -1, column = -1;
#pragma mdh(max : peak)
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      if (x[i][j] / 100 >= peak)
        peak = x[i][j] / 100, row = i, column = j;
  printf("%d %d %d\n", peak, row, column);

  peak = start;
#pragma mdh(max : peak)
  for (int i = 0; i < n; ++i) {
    if (x[0][i] / 200 >= peak)
      peak = x[0][i] / 200, row = 0, column = i;
    if (x[1][i] / 200 > peak)
      peak = x[1][i] / 200, column = i, row = 1;
  }
  printf("%d %d %d\n", peak, row, column);

  // The first element never wins, so nothing reads before the array.
  const int* values = x[0];
  peak = values[0];
#pragma mdh(max : peak)
  for (int i = 0; i < n; ++i)
    if (values[i] > peak)
      peak = values[i], row = values[i - 1];
  printf("%d %d\n", peak, row);

#pragma mdh(min : peak)
  for (int i = 0; i < n; ++i) {
    nearest[i] = x[2][i] - x[3][i];
    if (nearest[i] < peak)
      peak = nearest[i], row = i + nearest[i];
  }
  printf("%d %d\n", peak, row);
}

static void spellings(int n) {
  float peak = -1e9f;
  int least = 0, at = -1;
#pragma mdh(max : peak)
  for (int i = 0; i < n * n; ++i) {
    at = real[i] > peak ? i : at;
    peak = real[i] > peak ? real[i] : peak;
  }
  printf("%g %d\n", peak, at);
#pragma mdh(min : least)
  for (int i = 0; i < n; ++i) {
    if (x[7][i] / 50 <= least)
      at = i;
    least = x[7][i] / 50 < least ? x[7][i] / 50 : least;
  }
  printf("%d %d\n", least, at);
#pragma mdh(max : least)
  for (int i = 0; i < n; ++i) {
    const _Bool better = x[8][i] / 50 > least;
    least = better ? x[8][i] / 50 : least;
    at = better ? i : at;
  }
  printf("%d %d\n", least, at);
#pragma mdh(min : least)
  for (int i = 0; i < n; ++i) {
    if (x[9][i] / 50 >= least)
      continue;
    least = x[9][i] / 50, at = i;
  }
  printf("%d %d\n", least, at);
}

// No term wins, so no row is read.
static void behindPointers(int n, const int* values, int** rows) {
  int least = -1000, at = -1;
#pragma mdh(min : least, min : least)
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      if (values[j] <= least)
        least = values[j], at = rows[j][i] > 2 ? values[i] : 0;
  printf("%d %d\n", least, at);
}

static void throughNull(int n, const int* values, int* least) {
  int at = -1;
#pragma mdh(min : *least)
  for (int i = 0; i < n; ++i)
    if (values[i] > 1000)
      if (values[i] < *least)
        *least = values[i], at = i;
  printf("%d\n", at);
}

typedef struct {
  int key, pair[2];
} Entry;
static Entry entries[N], winner;
static Entry entryOf(int key, int at) { return (Entry){key, {at, -at}}; }

static void wholeStructs(int n) {
  int peak = 0;
#pragma mdh(max : peak)
  for (int i = 0; i < n; ++i) {
    entries[i] = entryOf(x[10][i] / 30, i);
    if (x[11][i] / 30 > peak)
      peak = x[11][i] / 30, winner = entryOf(peak, i);
  }
  SHOW(winner);
#pragma mdh(min : winner.key)
  for (int i = 0; i < n; ++i)
    if (entries[i].key < winner.key)
      winner = entries[i];
  SHOW(winner);
}

int main(void) {
  throughNull(N, x[0], NULL);
  fillInts(x[0], N * N, -500, 500);
  for (int i = 0; i < N * N; ++i)
    real[i] = i % 7 ? x[i / N][i % N] : NAN;
  search(N, 0), search(N, 500), search(N, -500), search(N, INT_MAX), search(0, 0);
  behindPointers(N, x[0], (int* [N]){0});
  wholeStructs(N);
  fillInts(labels, N, 0, 100000);
  for (int i = 0; i < N; ++i)
    points[i] = (Point){x[4][i] / 20, x[5][i] / 20, labels[i]};
  for (int round = 0; round < 6; ++round) {
    fillInts(lowest, N, -505, -480 + 100 * round);
    inElements(N - 55 * round, labels, lowest, nearest, NULL);
    inStructs(N - 55 * round);
    spellings(N - 55 * round);
    tiesWithinOneIteration(N - 55 * round, round);
  }
}
