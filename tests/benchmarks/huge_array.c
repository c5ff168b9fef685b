// Four kinds of nest over one square of bytes, each checked. From a side of 46341 on, an int cannot index it.
//
//   program SIDE    prints the seconds of each
#include "driver.h"
#include "timing.h"

typedef unsigned char Byte;

static void brighten(int n, Byte image[n][n]) {
#pragma mdh ( , )
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      image[i][j] += 1;
}

static void sumColumns(int n, const Byte image[n][n], unsigned* sums) {
#pragma mdh ( +:sums[j], ++ )
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      sums[j] += image[i][j];
}

static void countLevels(long count, const Byte* pixel, long* counts) {
#pragma mdh ( +:counts[pixel[i]] )
  for (long i = 0; i < count; ++i)
    ++counts[pixel[i]];
}

static long findBrightest(long count, const Byte* pixel) {
  long where = -1;
  int peak = -1;
#pragma mdh ( max:peak )
  for (long i = 0; i < count; ++i)
    if (pixel[i] > peak) {
      peak = pixel[i];
      where = i;
    }
  return where;
}

// Below 128.
static Byte levelAt(unsigned i, unsigned j) { return (i * 2654435761U + j * 2246822519U) >> 25; }

static void require(bool holds, const char* what) {
  if (!holds)
    fail("wrong result: %s", what);
}

#define TIME(name, statement)                                                                                          \
  do {                                                                                                                 \
    const double start = now();                                                                                        \
    statement;                                                                                                         \
    printf("{\"nest\": \"%s\", \"seconds\": %.6e}\n", name, now() - start);                                            \
  } while (0)

int main(int argc, char** argv) {
  const int n = argc == 2 ? atoi(argv[1]) : 0;
  if (n < 2)
    fail("this program is started by tests/benchmarks/run");
  const long count = (long)n * n;
  Byte(*image)[n] = malloc(count);
  unsigned *sums = calloc(n, sizeof *sums), *expectedSums = calloc(n, sizeof *sums);
  if (!image || !sums || !expectedSums)
    fail("no memory for %ld bytes", count);
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      image[i][j] = levelAt(i, j);

  long counts[256] = {0}, where = -1;
  TIME("map", brighten(n, image));
  TIME("column sums", sumColumns(n, image, sums));
  TIME("histogram", countLevels(count, *image, counts));
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      require(image[i][j] == levelAt(i, j) + 1, "the map");
      expectedSums[j] += image[i][j];
      --counts[image[i][j]];
    }
  for (int j = 0; j < n; ++j)
    require(sums[j] == expectedSums[j], "the column sums");
  for (int level = 0; level < 256; ++level)
    require(counts[level] == 0, "the histogram");

  image[n - 1][n - 2] = 255;
  TIME("argmax", where = findBrightest(count, *image));
  require(where == count - 2, "the argmax");
}
