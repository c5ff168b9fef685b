// Neither rows behind pointers nor a small call that falls back make the large arrays cross again.
// RUN: gcc -O1 %s -o %t.plain && %t.plain > %t.expected
// RUN: mdhcc -O2 --kernel-opt=0 %s -o %t
// RUN: env MDH_DEVICE=cpu %t | diff - %t.expected
// RUN: rm -f %t.trace && env MDH_DEVICE=opencl MDH_AS_GPU=1 MDH_TRACE=%t.trace %t even | count 1
// RUN: %{python} %S/Inputs/moved.py %t.trace 50000 81920
// RUN: env MDH_DEVICE=opencl MDH_AS_GPU=1 %t | diff - %t.expected
#include <stdio.h>
#include <stdlib.h>

enum { H = 64, W = 80, PITCH = W + 4, STEPS = 6 };

typedef struct {
  int height, width;
  unsigned **rows;
} Grid;

static void blur(const Grid *from, Grid *to) {
#pragma mdh
  for (int y = 1; y < from->height - 1; ++y)
    for (int x = 1; x < from->width - 1; ++x)
      to->rows[y][x] = from->rows[y - 1][x] + 3 * from->rows[y + 1][x] + from->rows[y][x - 1];
}

// With `to` at `count`, the loop makes itself longer than its footprints.
static void copy(const unsigned *count, unsigned *to, const unsigned *from) {
#pragma mdh
  for (unsigned i = 0; i < *count; ++i)
    to[i] = from[i] + 1;
}

static unsigned cells[2][H][PITCH], *tables[2][H], small[12], counts[40];

static void run(int pitch, int swapped) {
  for (int grid = 0; grid < 2; ++grid)
    for (int y = 0; y < H; ++y) {
      tables[grid][y] = pitch > 0 ? cells[grid][y ^ (y < 2 && swapped)] : cells[grid][H - 1 - y];
      for (int x = 0; x < PITCH; ++x)
        tables[grid][y][x] = grid + y * x;
    }
  Grid now = {H, W, tables[0]}, next = {H, W, tables[1]};
  const unsigned ten = 10;
#pragma mdh region
  for (int step = 0; step < STEPS; ++step) {
    blur(&now, &next);
    copy(&ten, small + 1, small);
    const Grid kept = now;
    now = next;
    next = kept;
  }
  unsigned sum = small[10];
  for (int at = 0; at < 2 * H * PITCH; ++at)
    sum = sum * 31 + cells[at / (H * PITCH)][at / PITCH % H][at % PITCH];
  printf("%u\n", sum);
}

int main(int count, char **arguments) {
  (void)arguments;
  run(1, 0);
  if (count > 1)
    return 0;
  run(-1, 0);
  run(1, 1);
  static unsigned source[40] = {29}, mirror[40];
  const unsigned all = 40;
#pragma mdh region
  {
    copy(&all, mirror, source);
    counts[0] = 6;
    copy(counts, counts, mirror);
    copy(&all, source, counts);
  }
  printf("%u %u\n", source[0], source[20]);
  return 0;
}
