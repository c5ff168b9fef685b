// The Mandelbrot set. Each pixel runs an inner loop of its own length, from one step to the limit.
//
//   mdhcc -O2 mandelbrot.c -o mandelbrot -lm && ./mandelbrot
#include <math.h>
#include <stdio.h>
#include <time.h>

static const float left = -2.1F, top = 1.2F, width = 2.7F, height = 2.4F;

// Returns the number of pixels that never escape.
static int draw(int rows, int columns, int limit, int steps[rows][columns]) {
  int inside = 0;
#pragma mdh ( +:inside, +:inside )
  for (int i = 0; i < rows; ++i)
    for (int j = 0; j < columns; ++j) {
      float real = left + width * (j + 0.5F) / columns, imaginary = top - height * (i + 0.5F) / rows;
      float x = 0, y = 0;
      int count = 0;
      while (count < limit && x * x + y * y <= 4) {
        float next = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next;
        ++count;
      }
      steps[i][j] = count;
      inside += count == limit;
    }
  return inside;
}

enum { ROWS = 675, COLUMNS = 760, LIMIT = 1000 };
static int steps[ROWS][COLUMNS];

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(void) {
  double start = now();
  int inside = draw(ROWS, COLUMNS, LIMIT, steps);
  double seconds = now() - start;

  for (int i = 12; i < ROWS; i += 25) {
    for (int j = 5; j < COLUMNS; j += 10)
      putchar(steps[i][j] == LIMIT ? '#' : "  .:-=+***"[ilogb(steps[i][j])]);
    putchar('\n');
  }
  double total = 0;
  for (int i = 0; i < ROWS; ++i)
    for (int j = 0; j < COLUMNS; ++j)
      total += steps[i][j];

  // A few points escape only after the limit, so this is a little too large.
  double area = width * height * inside / ROWS / COLUMNS;
  printf("%d x %d pixels in %.1f ms: %.2f G steps/s.\n", COLUMNS, ROWS, 1e3 * seconds, 1e-9 * total / seconds);
  printf("The area is %.3f; that of the set is about 1.507.\n", area);
  return !(fabs(area - 1.507) < 0.01);
}
