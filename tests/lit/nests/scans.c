// RUN: mdhcc --emit=ir %s | FileCheck %s --check-prefix=FORM
// RUN: env KERNEL_OPT=0 sh %S/Inputs/compare.sh %s %t | FileCheck %s --implicit-check-not='"fallback":"'
// RUN: env MDH_VERIFY=1 MDH_DEVICE=cpu %t.mdh | diff %t.expected -
// CHECK-COUNT-120: "fallback":null
#include "Inputs/data.h"

#include <math.h>

enum { N = 300 };
static int x[N][N], y[N][N], z[N][N], column[N], offsets[N + 1];
static float real[N * N], peaks[N * N];

static void spellings(int n, const int* in, int* out, int* other) {
  int sum = 5;
  // FORM: md_hom(f, (scan(+)))  # scan
#pragma mdh(scan(+) : sum)
  for (int i = 0; i < n; ++i)
    out[i] = sum += in[i];

#pragma mdh(scan(+) : sum)
  for (int i = 0; i < n; ++i) {
    int old = out[i];
    out[i] = sum;
    sum -= old % 7;
  }

  // The term comes from the variable behind the store.
#pragma mdh(scan(^) : sum)
  for (int i = 0; i < n; ++i) {
    other[i] = out[i] * 3;
    sum ^= other[i];
    out[i] = sum;
  }
  SHOW(y), SHOW(z);

  long count = 0;
#pragma mdh(scan(+) : count) independent
  for (int i = 0; i < n; ++i)
    if (in[i] % 3 == 0)
      out[count++] = i;
  printf("%d %ld\n", sum, count);

  count = 0;
#pragma mdh(scan(+) : count) independent bounds(other[0 : n])
  for (int i = 0; i < n / 4; ++i)
    for (int copy = 0; copy < in[i] % 4; ++copy)
      other[count++] = in[i];

  int length = 0;
#pragma mdh(scan(+) : length) independent
  for (int i = 0; i < n / 4; ++i)
    for (int copy = 0; copy < in[i] % 4; ++copy)
      out[length++] = in[i] + copy;
  SHOW(y);

  length = 0;
#pragma mdh(scan(+) : length) independent
  for (int i = 0; i < n / 4; ++i)
    for (int next = i; next < i + 3; ++next) {
      if (in[next] > 70)
        break;
      out[length++] = next;
    }
  SHOW(y), SHOW(z);
}

static void dependent(int n, const int* in, int* out) {
  unsigned first = 1, second = 2, highest = 0;
  int where = -1;
  // FORM: md_hom(f, ((scan(+), scan(+), max)))
#pragma mdh(scan(+) : first; scan(+) : second; max : highest)
  for (int i = 0; i < n; ++i) {
    first += in[i];
    second += first;
    out[i] = second;
    if (second % 1000 > highest)
      highest = second % 1000, where = i;
  }
  printf("%u %u %u %d\n", first, second, highest, where);
  SHOW(y);
}

static void extremes(int n, int* out) {
  float peak = NAN;
#pragma mdh(scan(max) : peak)
  for (int i = 0; i < n; ++i)
    peaks[i] = peak = fmaxf(peak, real[i]);
  SHOW(peaks);

  int where = -1;
  peak = 3;
#pragma mdh(scan(max) : peak)
  for (int i = 0; i < n; ++i) {
    if (real[i] >= peak) {
      peak = real[i];
      where = i;
    }
    out[i] = where;
  }
  printf("%g %d\n", peak, where);
  SHOW(y);

  int all = 5;
#pragma mdh(scan(&&) : all)
  for (int i = 0; i < n; ++i) {
    out[i] = all;
    all = all && real[i] != 90;
  }
  SHOW(y);
}

static void branches(int n, const int* in, int* out, int* lengths) {
  int count = 0;
#pragma mdh(scan(+) : count) independent
  for (int i = 0; i < n / 2; ++i)
    if (in[i] > 50) {
      out[count++] = i;
      out[count++] = in[i];
    }
  SHOW(y);

  int run = -1;
#pragma mdh(scan(+) : run; + : lengths[run]) independent
  for (int i = 0; i < n; ++i) {
    if (i == 0 || in[i] / 40 != in[i - 1] / 40)
      out[++run] = in[i] / 40;
    lengths[run]++;
  }
  SHOW(y), SHOW(z);

  int level = 0, records = 0;
#pragma mdh(scan(max) : level; + : records)
  for (int i = 0; i < n; ++i)
    if (in[i] + i / 99 > level)
      level = in[i] + i / 99, ++records;
    else
      out[i] = level;
  printf("%d %d %d\n", count, run, records);
  SHOW(y);
}

static void twoDimensions(int n, int in[][N], int out[][N]) {
  // The running sums of the rows wait in the output, so there is no temporary.
  // FORM-LABEL: nest "twoDimensions
  // FORM-NOT: temporary {{.*}},
  // FORM: md_hom(f, (++, scan(+)))
  // FORM: md_hom(f, (scan(+), ++))
#pragma mdh(scan(+) : column[j], scan(+) : row)
  for (int i = 0; i < n; ++i) {
    int row = 0;
    for (int j = 0; j < n; ++j) {
      row += in[i][j] % 5;
      column[j] += row;
      out[i][j] = column[j];
    }
  }
  SHOW(y), SHOW(column);
}

static void acrossRows(int n) {
  int total = 0;
  // FORM-LABEL: nest "acrossRows
  // FORM: md_hom(f, (scan(+), scan(+)))
#pragma mdh(scan(+) : total, scan(+) : total)
  for (int i = 0; i < n; ++i)
    for (int j = i; j < n; ++j)
      y[i][j] = total += x[i][j];
  SHOW(y);

  // FORM: md_hom({{.*}}, (++, +))
  // FORM: md_hom(f, (scan(+)))
#pragma mdh(scan(+) : total, + : total)
  for (int i = 0; i < n; ++i) {
    offsets[i] = total;
    for (int j = 0; j < n; ++j)
      total += x[i][j] > 50;
  }
  SHOW(offsets);

  // FORM: md_hom(f, (scan(+)))
  // FORM: md_hom({{.*}}, (++, ++))
#pragma mdh(scan(+) : total, ++)
  for (int i = 0; i < n; ++i) {
    total += x[i][0];
    for (int j = 0; j < n; ++j)
      y[i][j] = total - x[i][j];
  }
  SHOW(y);

  total = 0;
#pragma mdh(scan(+) : total, scan(+) : total) independent
  for (int i = 0; i < n; ++i) {
    offsets[i] = total;
    for (int j = 0; j < n; ++j)
      if (x[i][j] > 80)
        (&z[0][0])[total++] = j;
  }
  SHOW(offsets), SHOW(z);
}

static void conditionalTargets(int n, int* total, int* counts) {
#pragma mdh(scan(+) : *total)
  for (int i = 0; i < n; ++i)
    if (x[0][i] > 1000)
      offsets[i] = *total += 1;

#pragma mdh(scan(+) : counts[j - 1], ++)
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      if (j > 0 && x[i][j] > 20)
        y[i][j] = ++counts[j - 1];
  SHOW(y), SHOW(column);
}

typedef struct {
  int length, start;
} Node;

static void members(int n, Node* nodes) {
  int total = 0;
#pragma mdh(scan(+) : total)
  for (int i = 0; i < n; ++i) {
    nodes[i].start = total;
    total += nodes[i].length % 9;
  }
  SHOW(z);
}

static void halves(int n, _Float16* out) {
  _Float16 sum = 1;
#pragma mdh(scan(+) : sum)
  for (int i = 0; i < n; ++i) {
    sum += x[0][i] % 3;
    out[i] = sum;
  }
  SHOW(z);
}

int main(void) {
  fillInts(&x[0][0], N * N, 0, 99);
  for (int i = 0; i < N * N; ++i)
    real[i] = i % 5 ? x[i / N][i % N] : NAN;
  static const int sizes[] = {0, 1, 9, 77, N};
  for (int at = 0; at < 5; ++at) {
    const int n = sizes[at];
    spellings(n * n, &x[0][0], &y[0][0], &z[0][0]);
    dependent(n * n, &x[0][0], &y[0][0]);
    extremes(n * n, &y[0][0]);
    branches(n * n, &x[0][0], &y[0][0], &z[0][0]);
    twoDimensions(n, x, y);
    twoDimensions(n, y, y);
    acrossRows(n);
    conditionalTargets(n, 0, column);
    members(n * n / 2, (Node*)z);
    halves(n, (_Float16*)z);
  }
}
