// RUN: rm -rf %t && mkdir %t && cd %t && export MDH_ISA=baseline
// RUN: mdhcc --kernel-opt=0 %s -o app
// RUN: mdh-tune --trials 1 --quiet -o app.json -- ./app 2>&1 | FileCheck %s
// RUN: not grep -E '"outcome":"(wrong|crashed|not built)"' app.json.log
// RUN: mdhcc --kernel-opt=0 --tuning=app.json %s -o tuned
// RUN: env MDH_VERIFY=1 ./tuned quietly

// CHECK: warning: './app' crashed with SIGABRT; tuning the nests that it had run by then
// CHECK: Device: cpu
// CHECK-DAG: rows {{.*}} i=64 j=1024 21
// CHECK-DAG: rows {{.*}} i=1 j=1 1 too little work
// CHECK-DAG: count {{.*}} #bins=100 i=200000 3
// CHECK-DAG: keep {{.*}} i=200000 1 {{[0-9.]+}}%
// CHECK-NOT: overlapping
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// In place, so that a candidate is right only if it starts from the captured memory.
static void scale(int height, int width, double** image) {
#pragma mdh name(rows)
  for (int i = 0; i < height; ++i)
    for (int j = 0; j < width; ++j) image[i][j] = image[i][j] * 0.5 + i;
}

// Its footprint comes from its data, and its length from memory that no kernel reads.
static void count(const int* length, const int* key, int* bins) {
#pragma mdh (+:bins[key[i]]) name(count)
  for (int i = 0; i < *length; ++i) bins[key[i]] += 1;
}

// Run twice on the same memory, it would write beyond its array.
static int kept[200000], keptCount;
static void keep(int n, const int* key) {
#pragma mdh (scan(+):keptCount) independent name(keep)
  for (int i = 0; i < n; ++i)
    if (key[i] != 0) kept[keptCount++] = key[i];
}

static void shift(int n, const float* from, float* to) {
#pragma mdh name(overlapping)
  for (int i = 0; i < n; ++i) to[i] = from[i] + 1;
}

int main(int words, char** unused) {
  static int key[200000], bins[100], length = 200000;
  static float line[1000];
  double* image[64];
  for (int i = 0; i < 64; ++i) image[i] = calloc(1024 + i, sizeof(double));
  for (int i = 0; i < length; ++i) key[i] = i * 7 % 100;
  for (int step = 0; step < 20; ++step) scale(64, 1024, image);
  for (int step = 0; step < 3; ++step) count(&length, key, bins);
  keep(length, key);
  scale(1, 1, image);
  shift(999, line, line + 1);
  if (words > 1) return 0;
  if (fork() == 0) {
    scale(64, 1024, image);
    _exit(0);
  }
  wait(0);
  abort();
}
