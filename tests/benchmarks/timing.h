// How every program of the benchmarks takes times.
#pragma once

#include <math.h>
#include <time.h>

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (1e-9 * (double)time.tv_nsec);
}

typedef void Call(const void* context);

static inline double timeCalls(Call* call, const void* context, long calls) {
  const double start = now();
  for (long i = 0; i < calls; ++i)
    call(context);
  return now() - start;
}

// The seconds of the best call within `seconds`, since other work on the machine only ever adds time.
static inline double bestCall(Call* call, const void* context, double seconds) {
  const int fewestSamples = 3;
  const double shortestSample = 4e-6; // Reading the clock takes under 1% of this.
  const double longCall = 0.25;       // One such call evens out the noise by itself.
  const double end = now() + seconds;
  double best = INFINITY;
  long calls = 1;
  for (int samples = 0; (samples < fewestSamples && (samples == 0 || best < longCall)) || now() < end;) {
    const double time = timeCalls(call, context, calls);
    if (time < shortestSample) {
      calls *= 2;
      continue;
    }
    best = fmin(best, time / (double)calls);
    ++samples;
  }
  return best;
}
