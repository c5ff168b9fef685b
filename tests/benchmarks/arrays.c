#include "arrays.h"

#include <math.h>
#include <stdint.h>

// Elements pass through buffers of doubles, so that each loop knows its types and vectorises.
enum { CHUNK = 2048 };

static const size_t elementBytes[] = {[FLOAT] = 4, [DOUBLE] = 8, [HALF] = 2, [INT] = 4, [BYTE] = 1};

size_t bytesOf(const Array* array) { return array->count * elementBytes[array->element]; }

static int chunkAt(const Array* array, size_t first) {
  return array->count - first < CHUNK ? (int)(array->count - first) : CHUNK;
}

#define CONVERT(element, To, From)                                                                                     \
  case element:                                                                                                        \
    for (int i = 0; i < count; ++i)                                                                                    \
      ((To*)to)[i] = (To)((const From*)from)[i];                                                                       \
    break

static void load(Element element, double* to, const void* from, int count) {
  switch (element) {
    CONVERT(FLOAT, double, float);
    CONVERT(DOUBLE, double, double);
    CONVERT(HALF, double, _Float16);
    CONVERT(INT, double, int);
    CONVERT(BYTE, double, unsigned char);
  }
}

static void store(Element element, void* to, const double* from, int count) {
  switch (element) {
    CONVERT(FLOAT, float, double);
    CONVERT(DOUBLE, double, double);
    CONVERT(HALF, _Float16, double);
    CONVERT(INT, int, double);
    CONVERT(BYTE, unsigned char, double);
  }
}

// In [0, 1). The finaliser of MurmurHash3 mixes the bits.
static double randomAt(uint32_t index, uint32_t seed) {
  uint32_t bits = index + (seed + 1) * 0x9e3779b9U;
  bits = (bits ^ bits >> 16) * 0x85ebca6bU;
  bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
  return (int32_t)(bits ^ bits >> 16) * 0x1p-32 + 0.5;
}

// Evenly spaced, and each inner one moved up by less than the spacing.
static double offsetAt(const Array* array, size_t index, unsigned seed) {
  const size_t last = array->count - 1;
  const double place = index == 0 || index == last ? index : index + randomAt(index, seed);
  return array->least + (array->below - array->least) * place / last;
}

// The eigenvalues of a symmetric matrix of random numbers in [-1, 1) lie within 1.16 sqrt(side) of its diagonal.
static double definiteAt(const Array* array, size_t index, unsigned seed) {
  const size_t side = (size_t)sqrt((double)array->count), row = index / side, column = index % side;
  if (row == column)
    return 1.5 * sqrt((double)side);
  return 2 * randomAt(row < column ? index : column * side + row, seed) - 1;
}

void* allocateFilled(const Array* array, unsigned seed) {
  void* data = NULL;
  if (posix_memalign(&data, 64, bytesOf(array)) != 0)
    fail("no memory for the %zu bytes of %s", bytesOf(array), array->name);
  const double least = array->least, width = array->below - least;
  for (size_t first = 0; first < array->count; first += CHUNK) {
    const int count = chunkAt(array, first);
    double values[CHUNK];
    for (int i = 0; i < count; ++i)
      values[i] = least + width * randomAt((uint32_t)first + i, seed);
    for (int i = 0; array->isOffsets && i < count; ++i)
      values[i] = offsetAt(array, first + i, seed);
    for (int i = 0; array->isDefinite && i < count; ++i)
      values[i] = definiteAt(array, first + i, seed);
    store(array->element, (char*)data + first * elementBytes[array->element], values, count);
  }
  return data;
}

void writeExpected(const Array* array, const void* data, FILE* file) {
  double largest = 0;
  for (size_t first = 0; first < array->count; first += CHUNK) {
    const int count = chunkAt(array, first);
    double values[CHUNK];
    load(array->element, values, (const char*)data + first * elementBytes[array->element], count);
    for (int i = 0; i < count; ++i)
      largest = fabs(values[i]) > largest ? fabs(values[i]) : largest;
  }
  fwrite(&largest, sizeof largest, 1, file);
  fwrite(data, 1, bytesOf(array), file);
}

static void readExpected(void* to, size_t bytes, FILE* file) {
  if (fread(to, 1, bytes, file) != bytes)
    fail("a file of expected results is too short; delete the folder 'benchmarks' of the build");
}

void compareWithExpected(const Array* array, const void* data, FILE* file, Tolerance tolerance) {
  double largest = 0;
  readExpected(&largest, sizeof largest, file);
  const double allowed = tolerance.error * largest;
  const size_t bytes = elementBytes[array->element];
  size_t outliers = 0;
  for (size_t first = 0; first < array->count; first += CHUNK) {
    const int count = chunkAt(array, first);
    double stored[CHUNK], got[CHUNK], want[CHUNK];
    readExpected(stored, count * bytes, file);
    load(array->element, want, stored, count);
    load(array->element, got, (const char*)data + first * bytes, count);
    for (int i = 0; i < count; ++i)
      outliers += !(fabs(got[i] - want[i]) <= allowed);
    for (int i = 0; outliers > tolerance.outliers * array->count; ++i)
      if (!(fabs(got[i] - want[i]) <= allowed))
        fail("wrong result: element %zu of %s is %.17g, but should be %.17g", first + i, array->name, got[i], want[i]);
  }
}
