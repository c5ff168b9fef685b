// RUN: mdhcc --emit=ir %s | FileCheck %s --check-prefix=FORM
// RUN: env KERNEL_OPT=0 sh %S/Inputs/compare.sh %s %t | FileCheck %s --implicit-check-not='"fallback":"'
// RUN: env MDH_VERIFY=1 MDH_DEVICE=cpu %t.mdh | diff %t.expected -
// CHECK-COUNT-85: "fallback":null
#include "Inputs/data.h"

enum { N = 300, BINS = 100 };
static int x[N * N], y[N * N], counts[N][BINS], order[N * N];
static float sums[N * N];

static void histograms(int n, const int* in, int* bins, int width) {
  // FORM: md_hom(f, (+))  # scatter
  // FORM: result {{.*}} by + over bin < bins_bins into bins[
#pragma mdh
  for (int i = 0; i < n * n; ++i)
    bins[in[i] - 50]++;

#pragma mdh
  for (int i = 0; i < n * n; ++i)
    if (in[i] > 90)
      bins[width]++;
    else
      bins[in[i] % width] = in[i] > 5 ? bins[in[i] % width] + 2 : bins[in[i] % width];

  // The mask keeps the bins apart from the terms.
#pragma mdh(+ : bins[in[i] & 15])
  for (int i = 0; i < n; ++i)
    bins[in[i] & 15] += bins[16 + i];

  // Rows that overlap need no guard where every loop reduces.
#pragma mdh(+ : bins[in[i] % 7 * width + in[j] % 9], + : bins[in[i] % 7 * width + in[j] % 9])
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < i; ++j)
      bins[in[i] % 7 * width + in[j] % 9] -= j;
  SHOW(counts);

  // FORM: md_hom(f, (++, +))  # scatter
#pragma mdh(, + : counts[i][in[i * n + j]])
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j)
      counts[i][in[i * n + j]]++;
  }
  SHOW(counts);
}

static void severalUpdates(int n, const int* cell, float* grid) {
#pragma mdh(+ : grid[c]; + : grid[c + 1])
  for (int i = 0; i < n * n; ++i) {
    int c = cell[i];
    grid[c] += 0.25f;
    grid[c + 1] += 0.75f;
  }

#pragma mdh(+ : grid[i]; + : grid[j], + : grid[i]; + : grid[j])
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < i; ++j) {
      float force = cell[i] - cell[j];
      grid[i] += force;
      grid[j] -= force;
    }

#pragma mdh(+ : grid[i + j], + : grid[i + j])
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      grid[i + j] += cell[i] % 3 * (cell[j] % 4);

  // A transposed sparse product.
#pragma mdh(+ : grid[cell[k]])
  for (int i = 0; i < n; ++i)
    for (int k = i * 3; k < i * 3 + cell[i] % 4; ++k)
      grid[cell[k]] += i;
  SHOW(sums);
}

static void withOtherEffects(int n, const int* in, int* label, int* sizes, float* centres) {
  long total = 0;
#pragma mdh(+ : sizes[label[i]]; + : centres[label[i] * 3 + d]; + : total) bounds(sizes[0 : 10], centres[0 : 30])
  for (int i = 0; i < n * n / 3; ++i) {
    label[i] = in[3 * i] / 10;
    sizes[label[i]]++;
    for (int d = 0; d < 3; ++d)
      centres[label[i] * 3 + d] += in[3 * i + d];
    total += label[i];
  }
  printf("%ld\n", total);
  SHOW(y), SHOW(counts), SHOW(sums);
}

typedef struct {
  long isUsed;
  unsigned hash, factor;
  long count;
} Group;
static Group join(Group a, Group b) {
  return (Group){a.isUsed | b.isUsed, a.hash * b.factor + b.hash, a.factor * b.factor, a.count + b.count};
}
static Group groups[BINS];

static void structs(int n, Group* all) {
#pragma mdh(join : all[x[i]])
  for (int i = 0; i < n * n; ++i)
    all[x[i]] = join(all[x[i]], (Group){1, i, 31, 1});

#pragma mdh(max : all[x[i]].hash; + : all[x[i]].count; | : all[x[i]].factor)
  for (int i = 0; i < n * n; ++i) {
    if (i * 77777u > all[x[i]].hash)
      all[x[i]].hash = i * 77777u;
    all[x[i]].count += i;
    all[x[i]].factor |= i & 0x110;
  }
  SHOW(groups);
}

static void depthBuffer(int n, float* depth, int* owner) {
#pragma mdh(min : depth[x[i]])
  for (int i = 0; i < n * n; ++i)
    if (-(i % 1000) < depth[x[i]]) {
      depth[x[i]] = -(i % 1000);
      owner[x[i]] = i;
    }
  SHOW(sums), SHOW(y);
}

static void countingSort(int n, const int* key, int* sorted) {
  int cursor[BINS + 1] = {0};
#pragma mdh(+ : cursor[key[i] + 1])
  for (int i = 0; i < n; ++i)
    cursor[key[i] + 1]++;
  for (int bin = 1; bin <= BINS; ++bin)
    cursor[bin] += cursor[bin - 1];
    // FORM: md_hom(f, (scan(+)))  # scatter
#pragma mdh(scan(+) : cursor[key[i]]) independent bounds(sorted[0 : n])
  for (int i = 0; i < n; ++i)
    sorted[cursor[key[i]]++] = i;
  SHOW(order), SHOW(cursor);
}

static void behindPointers(int n, int** table, int* never) {
#pragma mdh(+ : table[x[i] % 3][x[i + 1]])
  for (int i = 0; i < n; ++i)
    table[x[i] % 3][x[i + 1]]++;
  SHOW(counts);

#pragma mdh(+ : never[x[i]])
  for (int i = 0; i < n; ++i)
    if (x[i] < 0)
      never[x[i]]++;
}

int main(void) {
  fillInts(x, N * N, 0, BINS - 1);
  static const int sizes[] = {0, 1, 9, 77, N};
  for (int at = 0; at < 5; ++at) {
    const int n = sizes[at];
    histograms(n, x, counts[1], 4);
    severalUpdates(n, x, sums);
    withOtherEffects(n, x, y, counts[0], sums);
    structs(n, groups);
    depthBuffer(n, sums, y);
    countingSort(n * n, x, order);
    behindPointers(n, (int*[]){counts[7], counts[2], counts[3]}, 0);
  }
}
