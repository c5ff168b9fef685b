// The main program of every side of a row: fills the arrays, makes one call, checks it, and only then times more calls.
//
//   program record FILE ENTRY SIZE...                       writes the results of one call to FILE
//   program time FILE ENTRY ERROR OUTLIERS SECONDS SIZE...  compares with FILE, and prints the times and extra memory
#include "driver.h"
#include "arrays.h"
#include "peak_memory.h"
#include "timing.h"

#include <string.h>

typedef struct {
  int entry, arrayCount;
  int sizes[MAX_SIZES];
  Array arrays[MAX_ARRAYS];
  void* data[MAX_ARRAYS];
} Problem;

int problemNumber = 1;

void decline(void) { exit(DECLINED); }

static void setUp(Problem* problem, int sizeCount, char** sizes) {
  if (sizeCount > MAX_SIZES)
    fail("at most %d sizes are supported", MAX_SIZES);
  for (int i = 0; i < sizeCount; ++i)
    problem->sizes[i] = atoi(sizes[i]);
  problem->arrayCount = describeArrays(problem->sizes, problem->arrays);
  for (int a = 0; a < problem->arrayCount; ++a)
    problem->data[a] = allocateFilled(&problem->arrays[a], a);
}

static void solve(const void* context) {
  const Problem* problem = context;
  callEntry(problem->entry, problem->sizes, problem->data);
}

static void record(const Problem* problem, const char* path) {
  FILE* file = fopen(path, "wb");
  if (!file)
    fail("cannot create %s", path);
  for (int a = 0; a < problem->arrayCount; ++a)
    if (problem->arrays[a].isResult)
      writeExpected(&problem->arrays[a], problem->data[a], file);
  if (ferror(file) || fclose(file) != 0)
    fail("cannot write %s", path);
}

static void check(const Problem* problem, const char* path, Tolerance tolerance) {
  FILE* file = fopen(path, "rb");
  if (!file)
    fail("cannot open %s", path);
  for (int a = 0; a < problem->arrayCount; ++a)
    if (problem->arrays[a].isResult)
      compareWithExpected(&problem->arrays[a], problem->data[a], file, tolerance);
  fclose(file);
}

int main(int argc, char** argv) {
  const bool records = argc > 4 && strcmp(argv[1], "record") == 0;
  if (!records && !(argc > 7 && strcmp(argv[1], "time") == 0))
    fail("this program is started by tests/benchmarks/run");
  static Problem problem;
  problem.entry = atoi(argv[3]);
  const int firstSize = records ? 4 : 7;
  setUp(&problem, argc - firstSize, argv + firstSize);

  const long withArrays = peakResidentBytes();
  const double first = timeCalls(solve, &problem, 1);
  const long extra = peakResidentBytes() - withArrays;
  if (records) {
    record(&problem, argv[2]);
    return 0;
  }
  check(&problem, argv[2], (Tolerance){atof(argv[4]), atof(argv[5])});
  const double seconds = atof(argv[6]);
  const double best = seconds > 0 ? bestCall(solve, &problem, seconds) : first;
  printf("{\"first\": %.6e, \"best\": %.6e, \"extra_bytes\": %ld}\n", first, best, extra);
  return 0;
}
