// The main program of every side: fills the arrays, makes one call, checks it, and only then times more calls.
//
//   program record FILE ENTRY SIZE...                    writes the results of one call to FILE
//   program time FILE ENTRY TOLERANCE SECONDS SIZE...    compares with FILE, and prints the times and extra memory
#include "driver.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { FEWEST_SAMPLES = 3 };

typedef struct {
  int entry, arrayCount;
  int sizes[MAX_SIZES];
  Array arrays[MAX_ARRAYS];
  void* data[MAX_ARRAYS];
} Problem;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// In [-1, 1), and the same in every process. A mean of zero keeps long sums small, so that a lost term shows.
static double nextRandom(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (double)(int64_t)(state >> 11) * 0x1p-52 - 1;
}

static size_t bytesOf(const Array* array) {
  static const size_t sizes[] = {[FLOAT] = 4, [DOUBLE] = 8, [INT] = 4, [BYTE] = 1};
  return array->count * sizes[array->element];
}

static inline double elementAt(const Array* array, const void* data, size_t index) {
  if (array->element == INT || array->element == BYTE)
    return array->element == INT ? ((const int*)data)[index] : ((const unsigned char*)data)[index];
  return array->element == FLOAT ? ((const float*)data)[index] : ((const double*)data)[index];
}

static void setRandomly(const Array* array, void* data, size_t index) {
  double real = nextRandom();
  int whole = (int)((real + 1) / 2 * array->below);
  if (array->element == FLOAT)
    ((float*)data)[index] = (float)real;
  else if (array->element == DOUBLE)
    ((double*)data)[index] = real;
  else if (array->element == INT)
    ((int*)data)[index] = whole;
  else
    ((unsigned char*)data)[index] = (unsigned char)whole;
}

// Not getrusage, whose peak starts as that of the parent process.
static long peakResidentBytes(void) {
  FILE* status = fopen("/proc/self/status", "r");
  long kibibytes = -1;
  for (char line[256]; status && kibibytes < 0 && fgets(line, sizeof line, status);)
    sscanf(line, "VmHWM: %ld", &kibibytes);
  if (kibibytes < 0)
    fail("/proc/self/status does not give the peak of resident memory");
  fclose(status);
  return kibibytes * 1024;
}

static void* allocate(const Array* array) {
  void* data = NULL;
  if (posix_memalign(&data, 64, bytesOf(array)) != 0)
    fail("no memory for the %zu bytes of %s", bytesOf(array), array->name);
  return data;
}

static void setUp(Problem* problem, int sizeCount, char** sizes) {
  if (sizeCount > MAX_SIZES)
    fail("at most %d sizes are supported", MAX_SIZES);
  for (int i = 0; i < sizeCount; ++i)
    problem->sizes[i] = atoi(sizes[i]);
  problem->arrayCount = describeArrays(problem->sizes, problem->arrays);
  for (int a = 0; a < problem->arrayCount; ++a) {
    const Array* array = &problem->arrays[a];
    void* data = problem->data[a] = allocate(array);
    for (size_t i = 0; i < array->count; ++i)
      setRandomly(array, data, i);
  }
}

static double timeCalls(const Problem* problem, long calls) {
  double start = now();
  for (long i = 0; i < calls; ++i)
    callEntry(problem->entry, problem->sizes, problem->data);
  return now() - start;
}

static double bestCall(const Problem* problem, double seconds) {
  double end = now() + seconds, best = INFINITY;
  long calls = 1;
  for (int samples = 0; samples < FEWEST_SAMPLES || now() < end;) {
    double time = timeCalls(problem, calls);
    if (time < 2e-6) { // Reading the clock would be over 1% of this sample.
      calls *= 2;
      continue;
    }
    best = fmin(best, time / (double)calls);
    ++samples;
  }
  return best;
}

static void record(const Problem* problem, const char* path) {
  FILE* file = fopen(path, "wb");
  if (!file)
    fail("cannot create %s", path);
  for (int a = 0; a < problem->arrayCount; ++a)
    if (problem->arrays[a].isResult)
      fwrite(problem->data[a], 1, bytesOf(&problem->arrays[a]), file);
  if (ferror(file) || fclose(file) != 0)
    fail("cannot write %s", path);
}

// The tolerance is relative to the largest element: where terms cancel, a sum is small but its rounding error is not.
static void compare(const Array* array, const void* actual, const void* expected, double tolerance) {
  double largest = 0;
  for (size_t i = 0; i < array->count; ++i) {
    double magnitude = fabs(elementAt(array, expected, i));
    largest = magnitude > largest ? magnitude : largest; // Not fmax, which gcc makes a call for each element.
  }
  for (size_t i = 0; i < array->count; ++i) {
    double got = elementAt(array, actual, i), want = elementAt(array, expected, i);
    if (!(fabs(got - want) <= tolerance * largest))
      fail("wrong result: element %zu of %s is %.17g, but the plain loop gives %.17g", i, array->name, got, want);
  }
}

static void check(const Problem* problem, const char* path, double tolerance) {
  FILE* file = fopen(path, "rb");
  if (!file)
    fail("cannot open %s", path);
  for (int a = 0; a < problem->arrayCount; ++a) {
    const Array* array = &problem->arrays[a];
    if (!array->isResult)
      continue;
    void* expected = allocate(array);
    if (fread(expected, 1, bytesOf(array), file) != bytesOf(array))
      fail("%s is too short; delete it", path);
    compare(array, problem->data[a], expected, tolerance);
    free(expected);
  }
  fclose(file);
}

int main(int argc, char** argv) {
  int records = argc > 4 && strcmp(argv[1], "record") == 0;
  if (!records && !(argc > 6 && strcmp(argv[1], "time") == 0))
    fail("this program is started by tests/benchmarks/run");
  static Problem problem;
  problem.entry = atoi(argv[3]);
  int firstSize = records ? 4 : 6;
  setUp(&problem, argc - firstSize, argv + firstSize);

  long withArrays = peakResidentBytes();
  double first = timeCalls(&problem, 1);
  long extra = peakResidentBytes() - withArrays;
  if (records) {
    record(&problem, argv[2]);
    return 0;
  }
  check(&problem, argv[2], atof(argv[4]));
  double seconds = atof(argv[5]);
  double best = seconds > 0 ? bestCall(&problem, seconds) : first;
  printf("{\"first\": %.6e, \"best\": %.6e, \"extra_bytes\": %ld}\n", first, best, extra);
  return 0;
}
