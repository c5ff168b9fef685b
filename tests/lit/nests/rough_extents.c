// A CPU takes the extent of a byte subscript from its type. That must neither touch more, nor fall back more often.
// RUN: mdhcc --emit=ir %s | FileCheck %s --check-prefix=FORM
// RUN: env KERNEL_OPT=0 sh %S/Inputs/compare.sh %s %t | FileCheck %s
// RUN: env MDH_DEVICE=opencl %t.mdh | diff - %t.expected
#include "Inputs/data.h"

#include <sys/mman.h>
#include <unistd.h>

enum { N = 1 << 18, BINS = 10 };

// FORM-LABEL: nest "count_
// FORM: highest = 255
// FORM: rough if is_rough
static void count(int n, const unsigned char* pixel, unsigned* bins) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    bins[pixel[i]]++;
  show("bins", bins, BINS * sizeof *bins);
}

// The number of bins decides how floats are summed, so it must not depend on where the arrays lie.
// FORM-LABEL: nest "weigh_
// FORM-NOT: rough if
// FORM: hom (
static void weigh(int n, const unsigned char* pixel, float* bins) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    bins[pixel[i]] += 0.5f;
  show("weights", bins, BINS * sizeof *bins);
}

static struct {
  unsigned bins[BINS];
  unsigned char pixel[N];
} image;

int main(void) {
  for (int i = 0; i < N; ++i)
    image.pixel[i] = i * 7 % BINS;
  const long page = sysconf(_SC_PAGESIZE);
  char* fence = (char*)mmap(0, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + page;
  mprotect(fence, page, PROT_NONE);

  // CHECK-COUNT-3: "fallback":null
  count(N, image.pixel, (unsigned*)fence - BINS);
  count(N, image.pixel, image.bins);
  weigh(N, image.pixel, (float*)fence - BINS);

  // The pass over the subscripts is shared out, and only its last part sees this one.
  // CHECK-NEXT: "fallback":"{{.*}}overlap
  image.pixel[N - 1] = BINS + 1;
  count(N, image.pixel, image.bins);
}
