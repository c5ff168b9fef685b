// More than 2 GiB of one array go to one rank. Rank 0 writes only a few pages of it.
// REQUIRES: 6GiB
// RUN: mdhcc %s -o %t
// RUN: env MDH_DEVICE=mpi MDH_WEIGHTS=1,1000 MDH_TRACE=/dev/stdout %{mpiexec} -n 2 %t | FileCheck %s
// CHECK: "device":"mpi",{{.*}}"bytes_to_device":2199809784,
#include <stdlib.h>

int main(void) {
  const long n = 2100L << 17;
  long *x = calloc(n, sizeof *x), sum = 0, expected = 0;
  for (long i = n - 1; i >= 0; i -= 1 << 20) expected += x[i] = i;
#pragma mdh ( +:sum )
  for (long i = 0; i < n; ++i) sum += x[i];
  return sum != expected;
}
