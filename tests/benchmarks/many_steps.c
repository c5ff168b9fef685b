// Time loops of small nests. The host never waits for one, so a runtime could put off all of them.
//
//   program ELEMENTS STEPS...    runs and checks a region for each STEPS, and prints its time and the peak of memory
#include "driver.h"
#include "kernels/region.h"
#include "peak_memory.h"
#include "timing.h"

#include <string.h>

static unsigned stepped(const unsigned* now, int i, unsigned t) { return now[i - 1] + 3 * now[i] + now[i + 1] + t; }

static void runOurs(int n, unsigned steps, unsigned* now, unsigned* next) {
  REGION
  for (unsigned t = 0; t < steps; ++t) {
#pragma mdh ( ++ )
    for (int i = 1; i < n - 1; ++i)
      next[i] = stepped(now, i, t);
    unsigned* old = now;
    now = next;
    next = old;
  }
}

static void runPlain(int n, unsigned steps, unsigned* grids) {
  for (unsigned t = 0; t < steps; ++t) {
    const unsigned* now = grids + t % 2 * n;
    unsigned* next = grids + (t + 1) % 2 * n;
    for (int i = 1; i < n - 1; ++i)
      next[i] = stepped(now, i, t);
  }
}

int main(int argc, char** argv) {
  const int n = argc > 2 ? atoi(argv[1]) : 0;
  if (n < 1)
    fail("this program is started by tests/benchmarks/run");
  unsigned ours[2 * n], expected[2 * n];
  for (int i = 0; i < 2 * n; ++i)
    ours[i] = expected[i] = (unsigned)i * 2654435761U;
  for (int run = 2; run < argc; ++run) {
    const unsigned steps = atoi(argv[run]);
    const double start = now();
    runOurs(n, steps, ours, ours + n);
    const double seconds = now() - start;
    runPlain(n, steps, expected);
    if (memcmp(ours, expected, sizeof ours) != 0)
      fail("wrong result after %u steps on %d elements", steps, n);
    printf("{\"seconds\": %.6e, \"peak_bytes\": %ld}\n", seconds / steps, peakResidentBytes());
  }
}
