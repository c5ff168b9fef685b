// The main program for "Any size": checks and times one entry point on many products, and prints a time for each.
//
//   program ENTRY SECONDS SIZES...    where SIZES is M,N,K for C += A B, or M,K for y += A x
//
// The check is Freivalds': C r must grow by A (B r), for a random r. The elements are whole numbers so small that no
// sum rounds, so it is exact, and a single wrong element shows.
#include "driver.h"
#include "timing.h"

#include <setjmp.h>
#include <string.h>

enum { LONGEST = 2048, LARGEST_ELEMENT = 63, FENCE = 64, CAPACITY = LONGEST * LONGEST + FENCE };
_Static_assert((LONGEST + 1) * LARGEST_ELEMENT * LARGEST_ELEMENT < 1 << 24, "sums must be exact in a float");

typedef struct {
  int entry, sizes[3];
  long m, n, k;
  void* data[3];
} Problem;

// The pads keep the arrays from starting at one offset within a page, which would slow tiny products.
static _Alignas(64) struct {
  float a[CAPACITY], padA[272], b[CAPACITY], padB[272], c[CAPACITY], before[CAPACITY];
} arrays;
static long r[LONGEST];

int problemNumber;
static jmp_buf declined;

void decline(void) { longjmp(declined, 1); }

static void fill(float* array) {
  enum { PERIOD = 65521 }; // A prime, so that no two rows are alike.
  for (long i = 0; i < PERIOD; ++i)
    array[i] = (float)(lrand48() % (2 * LARGEST_ELEMENT + 1) - LARGEST_ELEMENT);
  for (long i = PERIOD; i < CAPACITY; ++i)
    array[i] = array[i - PERIOD];
}

static Problem parse(int entry, const char* text) {
  Problem problem = {.entry = entry, .data = {arrays.a, arrays.b, arrays.c}};
  int* sizes = problem.sizes;
  const int count = sscanf(text, "%d,%d,%d", &sizes[0], &sizes[1], &sizes[2]);
  for (int i = 0; i < (count == 3 ? 3 : 2); ++i)
    if (sizes[i] < 1 || sizes[i] > LONGEST)
      fail("'%s' is not two or three extents in 1..%d", text, LONGEST);
  problem.m = sizes[0];
  problem.n = count == 3 ? sizes[1] : 1;
  problem.k = sizes[count - 1];
  return problem;
}

static void solve(const void* context) {
  const Problem* problem = context;
  callEntry(problem->entry, problem->sizes, problem->data);
}

static long dot(const float* row, const long* vector, long count) {
  long sum = 0;
  for (long i = 0; i < count; ++i)
    sum += (int)row[i] * vector[i];
  return sum;
}

static bool isWhole(const float* row, long count) {
  int whole = 1;
  for (long i = 0; i < count; ++i)
    whole &= (fabsf(row[i]) < 0x1p24F) & (row[i] == rintf(row[i]));
  return whole;
}

static void check(const Problem* p, const char* name) {
  long br[LONGEST];
  for (long k = 0; k < p->k; ++k)
    br[k] = dot(arrays.b + k * p->n, r, p->n);
  for (long i = 0; i < p->m; ++i) {
    const float *row = arrays.c + i * p->n, *before = arrays.before + i * p->n;
    if (!isWhole(row, p->n) || dot(row, r, p->n) != dot(before, r, p->n) + dot(arrays.a + i * p->k, br, p->k))
      fail("wrong result: row %ld, for the sizes %s", i, name);
  }
  if (memcmp(arrays.c + p->m * p->n, arrays.before + p->m * p->n, sizeof(float[FENCE])) != 0)
    fail("wrong result: a store past the end, for the sizes %s", name);
}

static void measure(int entry, const char* name, double seconds) {
  const Problem problem = parse(entry, name);
  memcpy(arrays.c, arrays.before, (problem.m * problem.n + FENCE) * sizeof(float));
  ++problemNumber;
  if (setjmp(declined)) {
    puts("null");
    return;
  }
  const double first = timeCalls(solve, &problem, 1);
  check(&problem, name);
  printf("%.6e\n", seconds > 0 ? bestCall(solve, &problem, seconds) : first);
}

int main(int argc, char** argv) {
  if (argc < 4)
    fail("this program is started by tests/benchmarks/run");
  fill(arrays.a);
  fill(arrays.b);
  fill(arrays.before);
  for (int i = 0; i < LONGEST; ++i)
    r[i] = 1 + lrand48() % 65536;
  // The first size gets longer, because OpenBLAS's threads spin for a while after its library is loaded.
  for (int i = 3; i < argc; ++i)
    measure(atoi(argv[1]), argv[i], atof(argv[2]) * (i == 3 ? 16 : 1));
  return 0;
}
