// The machine's limits, on all cores: its rate of fp32 FMAs, and how fast it can touch each of so many bytes once.
//
//   program BYTES SECONDS
#include "driver.h"
#include "timing.h"

#include <omp.h>
#include <string.h>

#if defined(__AVX512F__)
enum { VECTOR_BYTES = 64 };
#elif defined(__AVX__)
enum { VECTOR_BYTES = 32 };
#else
enum { VECTOR_BYTES = 16 };
#endif
typedef float Vector __attribute__((vector_size(VECTOR_BYTES)));

// Enough chains to hide the latency of two FMA units, and enough streams to keep the prefetchers busy.
enum { CHAINS = 12, STEPS = 100000, STREAMS = 4 };

static _Thread_local volatile Vector opaque;

static void multiplyAndAdd(const void* unused) {
#pragma omp parallel
  {
    const Vector factor = opaque, term = opaque;
    Vector chains[CHAINS];
    for (int c = 0; c < CHAINS; ++c)
      chains[c] = opaque;
    for (int step = 0; step < STEPS; ++step)
#pragma unroll
      for (int c = 0; c < CHAINS; ++c)
        chains[c] = chains[c] * factor + term;
    for (int c = 0; c < CHAINS; ++c)
      opaque = chains[c];
  }
}

// Each thread has STREAMS runs of `length` vectors.
typedef struct {
  Vector* data;
  long length, passes;
  void (*visit)(Vector* runs, long length);
} Traffic;

static void readAll(Vector* runs, long length) {
  Vector sums[2][STREAMS] = {0};
  for (long i = 0; i < length; i += 2)
    for (int s = 0; s < STREAMS; ++s) {
      sums[0][s] += runs[s * length + i];
      sums[1][s] += runs[s * length + i + 1];
    }
  for (int s = 0; s < STREAMS; ++s)
    opaque = sums[0][s] + sums[1][s];
}

static void copyHalfPastCaches(Vector* runs, long length) {
  for (long i = 0; i < length; i += 2)
    for (int s = 0; s < STREAMS; s += 2) {
      __builtin_nontemporal_store(runs[s * length + i], &runs[(s + 1) * length + i]);
      __builtin_nontemporal_store(runs[s * length + i + 1], &runs[(s + 1) * length + i + 1]);
    }
}

static void clear(Vector* runs, long length) { memset(runs, 0, STREAMS * length * sizeof(Vector)); }

static void traverse(const void* context) {
  const Traffic* traffic = context;
#pragma omp parallel
  for (long pass = 0; pass < traffic->passes; ++pass)
    traffic->visit(traffic->data + omp_get_thread_num() * STREAMS * traffic->length, traffic->length);
}

int main(int argc, char** argv) {
  if (argc != 3)
    fail("this program is started by tests/benchmarks/run");
  const long threads = omp_get_max_threads(), bytesPerStep = threads * STREAMS * sizeof(Vector);
  // Even, and no multiple of a page, or the streams would compete for the same sets of the caches.
  const long length = atol(argv[1]) / bytesPerStep / 4 * 4 + 2, bytes = length * bytesPerStep;
  const double seconds = atof(argv[2]);

  Vector* data = aligned_alloc(64, bytes);
  if (!data)
    fail("no memory for %ld bytes", bytes);
  traverse(&(Traffic){data, length, 1, clear});
  const long passes = 1 + (64 << 20) / bytes; // So that starting the threads does not count.
  const double reading = bestCall(traverse, &(Traffic){data, length, passes, readAll}, seconds);
  const double copying = bestCall(traverse, &(Traffic){data, length, passes, copyHalfPastCaches}, seconds);

  const double flops = 2.0 * threads * STEPS * CHAINS * (sizeof(Vector) / sizeof(float));
  printf("{\"flops\": %.4e, \"bandwidth\": %.4e}\n", flops / bestCall(multiplyAndAdd, NULL, seconds),
         passes * bytes / fmin(reading, copying));
}
